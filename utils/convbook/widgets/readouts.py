"""The views that report: text, a table, bars and a chart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from convbook.plots import COLOURS
from convbook.widgets.views import View

# Shapes and dashes tell series apart where colour alone would not.
_MARKERS = [
    "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "M-3-3h6v6h-6z",
    "M0-4.5l4 7.5h-8z",
    "M0-4.5l4 4.5l-4 4.5l-4-4.5z",
    "M0 4.5l4-7.5h-8z",
]
_DASHES = [None, "7 3", "2 2", "8 3 2 3"]


@dataclass
class Text(View):
    """Plain text, or with `code` a line to copy. Screen readers announce it when it changes."""

    text: str
    code: bool = False

    def describe(self) -> dict[str, Any]:
        return {"text": self.text, "code": self.code}


@dataclass
class Table(View):
    """Rows of cells, with row number `chosen` lit."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    chosen: int | None = None

    def describe(self) -> dict[str, Any]:
        rows = [[str(cell) for cell in row] for row in self.rows]
        return {"caption": self.caption, "header": list(self.header), "rows": rows, "chosen": self.chosen}


@dataclass
class Bars(View):
    """One bar a value, from zero to `limit`, each read out through the format string `text`."""

    values: Mapping[str, float]
    caption: str = ""
    text: str = "{:.2f}"
    limit: float | None = None
    chosen: str | None = None
    _: KW_ONLY
    width: int = 340

    def describe(self) -> dict[str, Any]:
        limit = self.limit or max(self.values.values(), default=0) or 1
        bars = [
            [label, float(np.nan_to_num(value / limit).clip(0, 1)), self.text.format(value), self.colour(label)]
            for label, value in self.values.items()
        ]
        return {"caption": self.caption, "bars": bars}

    def colour(self, label: str) -> str:
        return COLOURS[1 if label == self.chosen else 0]


@dataclass
class Series:
    """A line, or with `line=False` loose points. `low` and `high` shade a band around it."""

    label: str
    x: Any
    y: Any
    low: Any = None
    high: Any = None
    line: bool = True


@dataclass
class _Axis:
    low: float
    high: float
    log: bool

    @classmethod
    def around(cls, parts: Sequence[Any], limits: tuple[float, float] | None, log: bool) -> "_Axis":
        if limits:
            return cls(*limits, log)
        values = np.concatenate([np.zeros(0), *(np.asarray(part, float) for part in parts if part is not None)])
        values = values[np.isfinite(values) & ((values > 0) | (not log))]
        low, high = (values.min(), values.max()) if values.size else (1.0, 2.0)
        margin = 0.04 * (high - low) or 0.5
        return cls(low / 1.15, high * 1.15, log) if log else cls(low - margin, high + margin, log)

    def place(self, values: Any) -> Any:
        """Where values fall along the axis, from 0 to 1."""
        scale = (lambda value: np.log(np.maximum(value, 1e-30))) if self.log else np.asarray
        fraction = (scale(np.asarray(values, float)) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return np.nan_to_num(fraction, nan=1).clip(0, 1).round(4).tolist()

    def ticks(self, text: str) -> list[tuple[float, str]]:
        steps = (1, 2, 5) if self.high < 30 * self.low else (1, 3) if self.high < 500 * self.low else (1,)
        locator = LogLocator(subs=steps, numticks=7) if self.log else MaxNLocator(5, steps=[1, 2, 5, 10])
        ticks = [tick for tick in locator.tick_values(self.low, self.high) if self.low <= tick <= self.high]
        return [(self.place(tick), text.format(tick)) for tick in ticks]


@dataclass
class Chart(View):
    """Lines or points on two axes. `mark_x` draws an upright line, and `rings` circle points, the first widely.

    `on_pick(series, point)` follows clicks on points; offer a control that does the same, for the keyboard.
    """

    series: Sequence[Series]
    caption: str
    x_label: str
    y_label: str
    _: KW_ONLY
    width: int = 400
    height: int = 260
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    log_x: bool = False
    log_y: bool = False
    x_text: str = "{:,g}"
    y_text: str = "{:,g}"
    mark_x: float | None = None
    rings: Sequence[tuple[float, float]] = ()
    on_pick: Callable[[int, int], object] | None = None

    def describe(self) -> dict[str, Any]:
        across = _Axis.around([series.x for series in self.series], self.x_limits, self.log_x)
        heights = [part for series in self.series for part in (series.y, series.low, series.high)]
        up = _Axis.around(heights, self.y_limits, self.log_y)

        def points(x: Any, y: Any) -> list[tuple[float, float]]:
            return [] if y is None else list(zip(across.place(x), up.place(y), strict=True))

        return {
            "caption": self.caption,
            "height": self.height,
            "x_label": self.x_label,
            "y_label": self.y_label,
            "x_ticks": across.ticks(self.x_text),
            "y_ticks": up.ticks(self.y_text),
            "mark_x": None if self.mark_x is None else across.place(self.mark_x),
            "rings": [(across.place(x), up.place(y)) for x, y in self.rings],
            "pickable": self.on_pick is not None,
            "series": [
                {
                    "label": series.label,
                    "line": series.line,
                    "colour": COLOURS[number % len(COLOURS)],
                    "marker": _MARKERS[number % len(_MARKERS)],
                    "dashes": _DASHES[number % len(_DASHES)],
                    "points": points(series.x, series.y),
                    "band": points(series.x, series.low) + points(series.x, series.high)[::-1],
                }
                for number, series in enumerate(self.series)
            ],
        }

    def receive(self, value: Any) -> None:
        if self.on_pick:
            self.on_pick(*value)
