"""A bear to drag around a landscape, and a network's map of where it is."""

from collections.abc import Callable
from typing import Any

import torch
from PIL import Image, ImageOps
from traitlets import Enum, Int

from convbook.datasets import load_bears, load_landscapes
from convbook.scenes import SIDE, paste_bear
from convbook.widgets.controls import Choice, Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Bars
from convbook.widgets.views import Picture, View

BEARS = ("black", "brown")


class BearScene(Panel):
    """`bear_map(scene)` turns a PIL image into an H x W map of probabilities. Read `scene` at any time."""

    title = "A bear pasted into a landscape, a map of where a network sees a bear, and the map's average and maximum."

    landscape = Int(1, min=1)
    bear = Enum(BEARS, default_value="brown")
    width = Int(152, min=0, max=SIDE)
    row = Int(140)
    column = Int(112)

    def __init__(self, bear_map: Callable[[Image.Image], torch.Tensor], **settings: Any) -> None:
        self.bear_map = bear_map
        self.bears = dict(zip(BEARS, (ImageOps.contain(bear, (SIDE, SIDE)) for bear in load_bears()), strict=True))
        self.landscapes = [ImageOps.fit(landscape, (SIDE, SIDE)) for landscape in load_landscapes()]
        super().__init__(**settings)

    @property
    def scene(self) -> Image.Image:
        view = self.landscapes[self.landscape - 1]
        return paste_bear(view, self.bears[self.bear], self.width, (self.row, self.column)) if self.width else view

    def _move(self, row: int, column: int) -> None:
        self.row, self.column = row, column

    def controls(self) -> dict[str, Control]:
        return {
            "width": Slider("Bear's width", [0, *range(16, SIDE + 1, 8)], "{} px", width=220),
            "bear": Choice("Bear", BEARS),
            "landscape": Slider("Landscape", range(1, len(self.landscapes) + 1)),
        }

    def draw(self) -> dict[str, View]:
        scene, cursor = self.scene, (self.row, self.column)
        chances = self.bear_map(scene)
        pooled = {"average": float(chances.mean()), "maximum": float(chances.max())}
        return {
            "scene": Picture(
                scene, "Composed scene: drag the bear", width=300, on_pick=self._move, cursor=cursor, step=8
            ),
            "map": Picture(chances, "Is there a bear here?", "heat", 1, numbers=True, width=300),
            "pooled": Bars(pooled, "The map, pooled to one number", limit=1, width=614),
        }
