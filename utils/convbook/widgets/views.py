"""The views that hold pixels: a picture, a gallery, an editable grid, and a window with its arithmetic."""

import base64
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from convbook.pixels import Scale, as_array, colour_range, ink_on, number_text, palette, to_bytes

FULL_WIDTH = 760
Cell = tuple[int, int]


def pack(array: np.ndarray) -> str:
    """Base64, since Colab has been seen to drop binary buffers."""
    return base64.b64encode(np.ascontiguousarray(array).data).decode("ascii")


@dataclass
class View:
    """`width` is in CSS pixels. Views fill rows of FULL_WIDTH, and shrink by up to a fifth before they wrap."""

    _: KW_ONLY
    width: int = FULL_WIDTH

    def describe(self) -> dict[str, Any]:
        raise NotImplementedError

    def message(self) -> dict[str, Any]:
        return {"kind": type(self).__name__, "width": self.width, **self.describe()}

    def receive(self, value: Any) -> None:
        """Act on what the learner did to this view."""


@dataclass
class Picture(View):
    """A PIL image, a 3 x H x W tensor in 0..1, or an H x W map coloured by `scale` up to `limit`.

    `boxes` are (top, left, height, width). `on_pick(row, column)` follows clicks, drags and arrow keys, which move
    `step` pixels from `cursor`. `on_draw(start, end)` gets each piece of a stroke.
    """

    image: Any
    caption: str = ""
    scale: Scale = "grey"
    limit: float | None = None
    _: KW_ONLY
    width: int = 240
    numbers: bool = False
    legend: bool = True
    boxes: Sequence[tuple[float, float, float, float]] = ()
    on_pick: Callable[[int, int], object] | None = None
    on_draw: Callable[[Cell, Cell], object] | None = None
    cursor: Cell | None = None
    step: int = 1

    def __post_init__(self) -> None:
        self.values = as_array(self.image)
        self.low, self.high = colour_range(self.values, self.scale, self.limit)

    def describe(self) -> dict[str, Any]:
        rows, columns = self.values.shape[:2]
        pixels = to_bytes(self.values, self.low, self.high)
        description = {
            "caption": self.caption,
            "rows": rows,
            "columns": columns,
            "numbers": [],
            "boxes": [[float(side) for side in box] for box in self.boxes],
            "action": "draw" if self.on_draw else "pick" if self.on_pick else None,
            "cursor": self.cursor and [int(place) for place in self.cursor],
            "step": self.step,
        }
        if pixels.ndim == 3:
            return description | {"pixels": pack(np.dstack([pixels, np.full((rows, columns), 255, np.uint8)]))}
        colours = palette(self.scale)
        if self.numbers:
            cells = zip(self.values.flat, colours[pixels.ravel()], strict=True)
            description["numbers"] = [[number_text(value), ink_on(colour)] for value, colour in cells]
        if self.legend:
            stops = ", ".join(to_hex(colour / 255) for colour in colours[[0, 64, 128, 192, 255]])
            low = ("≤ " if self.values.min() < self.low - 1e-6 else "") + number_text(self.low)
            high = ("≥ " if self.values.max() > self.high + 1e-6 else "") + number_text(self.high)
            description["legend"] = [low, f"linear-gradient(to right, {stops})", high]
        return description | {"pixels": pack(pixels), "palette": pack(colours)}

    def receive(self, value: Any) -> None:
        if self.on_draw:
            self.on_draw(tuple(value[0]), tuple(value[1]))
        elif self.on_pick:
            self.on_pick(*value)


@dataclass
class Gallery(View):
    """Small pictures side by side, `columns` to a row."""

    pictures: Sequence[Picture]
    caption: str = ""
    columns: int = 6

    def describe(self) -> dict[str, Any]:
        pictures = [picture.message() | {"width": self.width // self.columns} for picture in self.pictures]
        return {"caption": self.caption, "columns": self.columns, "pictures": pictures}


@dataclass
class Grid(View):
    """Signed numbers that the learner edits. `on_edit(row, column, number)` gets each change."""

    values: Any
    caption: str
    on_edit: Callable[[int, int, float], object]
    _: KW_ONLY
    width: int = 150
    step: float = 0.1

    def describe(self) -> dict[str, Any]:
        values = as_array(self.values)
        colours = palette("signed")[to_bytes(values, *colour_range(values, "signed", None)).ravel()]
        cells = [
            [f"{round(float(value), 3) + 0:g}", ink_on(colour), to_hex(colour / 255)]
            for value, colour in zip(values.flat, colours, strict=True)
        ]
        return {"caption": self.caption, "columns": values.shape[1], "cells": cells, "step": self.step}

    def receive(self, value: Any) -> None:
        row, column, text = value
        try:
            number = float(Fraction(text.replace(",", ".").replace("−", "-")))
        except (ValueError, ZeroDivisionError, OverflowError):
            raise ValueError(f"“{text}” is not a number. Type one such as -1, 0.5 or 1/9.") from None
        self.on_edit(row, column, number)


@dataclass
class Window(View):
    """Links each pixel of the picture named `target` to the square window that feeds it in the one named `source`.

    `inputs` holds the source's values, and `results` the maps to read out at the chosen pixel. `winners` says which
    place in each window to mark. `lines` has one text for each output, and `row_views` names pictures with one row
    for each output; the chosen output's line and rows light up.
    """

    source: str
    target: str
    inputs: Any
    results: Mapping[str, Any]
    size: int
    stride: int = 1
    dilation: int = 1
    weights: Any = None
    winners: Any = None
    lines: Sequence[str] = ()
    row_views: Sequence[str] = ()
    arrays: dict[str, np.ndarray] = field(init=False)

    SENT_AT_ONCE = 10_000

    def __post_init__(self) -> None:
        arrays = {"inputs": self.inputs, "winners": self.winners, **self.results}
        self.arrays = {label: as_array(array) for label, array in arrays.items() if array is not None}
        self.ids = {label: zlib.crc32(np.ascontiguousarray(array).data) for label, array in self.arrays.items()}

    def feeding(self, outputs: int) -> np.ndarray:
        """For each output row (or column), the input rows (or columns) under its window."""
        return (self.stride * np.arange(outputs)[:, None] + self.dilation * np.arange(self.size)).astype(np.int32)

    def packed_arrays(self, labels: Sequence[str]) -> dict[str, dict[str, Any]]:
        return {label: {"id": self.ids[label], "data": pack(self.arrays[label])} for label in self.ids.keys() & labels}

    def describe(self) -> dict[str, Any]:
        rows, columns = self.arrays[next(iter(self.results))].shape
        small = [label for label, array in self.arrays.items() if array.size <= self.SENT_AT_ONCE]
        return {
            "source": self.source,
            "target": self.target,
            "size": self.size,
            "rows": pack(self.feeding(rows)),
            "columns": pack(self.feeding(columns)),
            "weights": None if self.weights is None else as_array(self.weights).ravel().tolist(),
            "results": list(self.results),
            "arrays": {label: {"id": id_} for label, id_ in self.ids.items()} | self.packed_arrays(small),
            "lines": list(self.lines),
            "row_views": list(self.row_views),
        }
