"""Learning curves to explore: which model is best, for which data, at which size."""

from typing import Any

import pandas as pd
from traitlets import Int, Unicode, observe

from convbook.widgets.controls import Choice, Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Chart, Series, Table, Text
from convbook.widgets.views import View


class LearningCurves(Panel):
    """`runs` has a row for each training run, with its `data`, `model`, training `size` and `error` in per cent."""

    title = "Test error against the number of training examples for several models, with their ranking at one size."

    data = Unicode()
    size = Int()

    def __init__(self, runs: pd.DataFrame) -> None:
        self.errors = runs.groupby(["data", "size", "model"], sort=False)["error"].agg(["mean", "min", "max"])
        self.sizes = {str(data): sorted(set(rows["size"])) for data, rows in runs.groupby("data", sort=False)}
        super().__init__(data=next(iter(self.sizes)))

    @observe("data")
    def _keep_to_a_measured_size(self, change: object) -> None:
        self.size = min(self.sizes[self.data], key=lambda size: abs(size - self.size))

    def controls(self) -> dict[str, Control]:
        return {
            "data": Choice("Data", list(self.sizes)),
            "size": Slider("Training examples", self.sizes[self.data], "{:,}", width=200),
        }

    def draw(self) -> dict[str, View]:
        errors = self.errors.loc[self.data]
        curves = [
            Series(str(model), rows.index.get_level_values("size"), rows["mean"], rows["min"], rows["max"])
            for model, rows in errors.groupby("model", sort=False)
        ]
        ranked = errors.loc[self.size].sort_values("mean")
        rows = [[model, f"{mean:.1f}%", f"{low:.1f} to {high:.1f}"] for model, mean, low, high in ranked.itertuples()]
        rivals = ranked.index[1:][ranked["min"].iloc[1:] <= ranked["max"].iloc[0]]
        verdict = f"its runs overlap those of: {', '.join(rivals)}" if len(rivals) else "it wins in every run"
        scales: dict[str, Any] = {"log_x": True, "log_y": errors["max"].max() > 5 * errors["min"].min() > 0}
        return {
            "curves": Chart(
                curves, "Mean and range", "training examples", "test error, %", mark_x=self.size, width=430, **scales
            ),
            "ranking": Table(["Model", "Error", "Range"], rows, f"With {self.size:,} examples", chosen=0, width=300),
            "verdict": Text(f"Lowest mean error: {ranked.index[0]}; {verdict}."),
        }
