"""Pooling, with the value that won each window."""

from typing import Any

import torch
import torch.nn.functional as F
from traitlets import Enum, Int

from convbook.widgets.controls import Choice, Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Text
from convbook.widgets.views import Picture, View, Window

METHODS = ("max", "average", "first of each window")
LONGEST_SIDE = 512


class PoolingExplorer(Panel):
    """Pool an H x W `image`, which can first be moved to the right. Read `result` at any time."""

    title = "Pooling: a grid of numbers with each window's winner marked, and the smaller grid that results."

    method = Enum(METHODS, default_value="max")
    size = Int(2, min=1)
    shift = Int(0, min=0)

    def __init__(self, image: Any, **settings: Any) -> None:
        self.image = torch.as_tensor(image).detach().cpu().float().clone()
        if self.image.ndim != 2 or max(self.image.shape) > LONGEST_SIDE:
            raise ValueError(f"The image must be H x W, with no side over {LONGEST_SIDE}.")
        super().__init__(**settings)

    @property
    def result(self) -> torch.Tensor:
        return self._pooled(self._shifted())[0]

    def _shifted(self) -> torch.Tensor:
        return F.pad(self.image, (self.shift, -self.shift))

    def _pooled(self, image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        """The result, and the place in each window that it was taken from."""
        if self.size > min(image.shape):
            raise ValueError(f"A window of {self.size} does not fit in the image.")
        windows = image.unfold(0, self.size, self.size).unfold(1, self.size, self.size).flatten(2)
        if self.method == "average":
            return windows.mean(2), None
        return (windows if self.method == "max" else windows[..., :1]).max(2)

    def controls(self) -> dict[str, Control]:
        return {
            "method": Choice("Keep the", METHODS),
            "size": Slider("Window size", [2, 3, 4]),
            "shift": Slider("Move right by", range(5), "{} px"),
        }

    def draw(self) -> dict[str, View]:
        image, size = self._shifted(), self.size
        result, winners = self._pooled(image)
        small, limit = max(image.shape) <= 12, float(self.image.abs().max()) or 1
        corners = [(size * r, size * c) for r in range(len(result)) for c in range(result.shape[1]) if small]
        places = [] if winners is None else winners.flatten().tolist()
        rings = [(top + n // size, left + n % size) for (top, left), n in zip(corners, places, strict=False)]
        windows = [(*corner, size, size) for corner in corners]
        caption = "Input; rings mark the winners" if rings else "Input"
        unmoved = self._pooled(self.image)[0]
        changed = int((~torch.isclose(result, unmoved)).sum())
        shape = " × ".join(map(str, result.shape))
        return {
            "input": Picture(image, caption, "signed", limit, numbers=small, boxes=windows, rings=rings, width=300),
            "output": Picture(result, f"Output, {shape}", "signed", limit, numbers=small, width=210),
            "unmoved": Picture(unmoved, "Output before moving", "signed", limit, numbers=small, width=210),
            "window": Window("input", "output", image, {"result": result}, size, size, winners=winners),
            "readout": Text(f"Moving the input by {self.shift} px changes {changed} of {result.numel()} outputs."),
        }
