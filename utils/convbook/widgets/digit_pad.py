"""Draw a digit, and watch a model read it."""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn
from traitlets import Bool

from convbook.widgets.controls import Button, Control, Toggle
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Bars, Text
from convbook.widgets.sketch import stroke
from convbook.widgets.views import Cell, Picture, View

SIDE, DIGIT_SIDE = 28, 20


def like_mnist(drawing: torch.Tensor) -> torch.Tensor:
    """The ink scaled to fit a 20 pixel square, with its centre of mass in the middle, as MNIST's digits are."""
    ink = drawing.nonzero()
    if not len(ink):
        return drawing
    (top, left), (bottom, right) = ink.amin(0), ink.amax(0) + 1
    digit = drawing[top:bottom, left:right]
    height, width = (max(1, round(side * DIGIT_SIDE / max(digit.shape))) for side in digit.shape)
    digit = F.interpolate(digit[None, None], (height, width), mode="bilinear", antialias=True)[0, 0]

    def start(mass: torch.Tensor) -> int:
        centre = float(mass @ torch.arange(len(mass)).float() / mass.sum())
        return min(max(round(SIDE / 2 - centre), 0), SIDE - len(mass))

    row, column = start(digit.sum(1)), start(digit.sum(0))
    return F.pad(digit, (column, SIDE - width - column, row, SIDE - height - row))


class DigitPad(Panel):
    """`model` turns N x 1 x 28 x 28 pictures into scores. `digit` is one to start from. Read `seen` at any time."""

    title = "A pad to draw a digit on, and a model's probability for each of the ten digits."

    centre = Bool(True)
    erase = Bool(False)

    def __init__(self, model: nn.Module, digit: Any = None, **settings: Any) -> None:
        self.model = copy.deepcopy(model).cpu().eval()
        self.drawing = torch.zeros(SIDE, SIDE) if digit is None else torch.as_tensor(digit).float().reshape(SIDE, SIDE)
        super().__init__(**settings)

    @property
    def seen(self) -> torch.Tensor:
        return like_mnist(self.drawing) if self.centre else self.drawing

    def clear(self) -> None:
        self.drawing = torch.zeros(SIDE, SIDE)

    def _paint(self, start: Cell, end: Cell) -> None:
        ink = stroke(self.drawing.shape, start, end, radius=2 if self.erase else 1.2)
        self.drawing = self.drawing.minimum(1 - ink) if self.erase else self.drawing.maximum(ink)

    def controls(self) -> dict[str, Control]:
        return {"clear": Button("Clear"), "erase": Toggle("Erase"), "centre": Toggle("Centre and resize")}

    def draw(self) -> dict[str, View]:
        seen = self.seen
        with torch.no_grad():
            chances = self.model(seen[None, None])[0].softmax(0)
        best = int(chances.argmax())
        answer = f"says {best}, with probability {chances[best]:.0%}."
        bars = {str(digit): chance for digit, chance in enumerate(chances.tolist())}
        return {
            "pad": Picture(self.drawing, "Draw here", width=260, legend=False, on_draw=self._paint),
            "seen": Picture(seen, "What the model sees", width=140, legend=False),
            "chances": Bars(bars, "Probability", "{:.0%}", 1, chosen=str(best), width=300),
            "readout": Text(f"The model {answer}" if seen.any() else f"The pad is blank, yet the model {answer}"),
        }
