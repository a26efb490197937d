"""Turn measured costs into the time that each way of transfer learning would take."""

from typing import Any

import numpy as np
from traitlets import Int

from convbook.widgets.controls import Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Chart, Series, Table, Text
from convbook.widgets.views import View

PHOTO_COUNTS = [step * 10**power for power in range(2, 6) for step in (1, 2, 5)] + [10**6]
EPOCH_COUNTS = [1, 2, 3, 5, 10, 20, 30, 50, 100]


def duration(seconds: float) -> str:
    for unit, length in {"days": 86400, "hours": 3600, "min": 60}.items():
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"


class TimeBudget(Panel):
    """Each cost is in seconds for one photo: to `extract` its features, and for one epoch of training the `head` on
    stored features, with the frozen body `in_loop`, or with the whole network to `fine_tune`.
    """

    title = "The time that each way of transfer learning would take, for a chosen number of photos and epochs."
    photos = Int(2000, min=1)
    epochs = Int(10, min=1)
    copies = Int(4, min=1)

    def __init__(self, *, extract: float, head: float, in_loop: float, fine_tune: float, **settings: Any) -> None:
        self.costs = extract, head, in_loop, fine_tune
        super().__init__(**settings)

    def controls(self) -> dict[str, Control]:
        return {
            "photos": Slider("Training photos", PHOTO_COUNTS, "{:,}"),
            "epochs": Slider("Epochs", EPOCH_COUNTS),
            "copies": Slider("Cached views", range(2, 21)),
        }

    def draw(self) -> dict[str, View]:
        extract, head, in_loop, fine_tune = (self.photos * cost for cost in self.costs)
        once_and_each_epoch = {
            "mode 1": (0, in_loop),
            "mode 2": (extract, head),
            "cached views": (self.copies * extract, self.copies * head),
            "fine-tuning": (0, fine_tune),
        }
        epochs = np.geomspace(1, max(100, self.epochs), 30)
        lines, rows, totals = [], [], {}
        for name, (once, each) in once_and_each_epoch.items():
            totals[name] = once + self.epochs * each
            lines.append(Series(name, epochs, (once + epochs * each) / 60))
            rows.append([name, duration(totals[name]), duration(self.epochs * each)])
        return {
            "chart": Chart(lines, "Time to train", "epochs", "minutes", log_x=True, log_y=True, mark_x=self.epochs),
            "times": Table(["", "First run", "Each later run"], rows, "Later runs reuse cached features", width=340),
            "summary": Text(f"Mode 1 takes {totals['mode 1'] / totals['mode 2']:.1f} times as long as mode 2."),
        }
