"""The views that hold pixels: a picture, a gallery, an editable grid, and a window with its arithmetic."""

import base64
import zlib
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from convbook.pixels import Scale, as_array, colour_range, ink_on, number_text, palette, to_bytes

FULL_WIDTH = 760
SMALL = 10_000
Cell = tuple[int, int]


def pack(array: np.ndarray) -> str:
    """Base64, since Colab has been seen to drop binary buffers."""
    return base64.b64encode(np.ascontiguousarray(array).data).decode("ascii")


def _css(colour: np.ndarray) -> str:
    return f"#{colour[:3].tobytes().hex()}"


def _halved(values: np.ndarray) -> np.ndarray:
    pairs = values[:-1:2] + values[1::2]
    return (pairs[:, :-1:2] + pairs[:, 1::2]) / 4


@dataclass
class View:
    """`width` is in CSS pixels. Views fill rows of FULL_WIDTH, and shrink by up to 30% before they wrap."""

    _: KW_ONLY
    width: int = FULL_WIDTH

    def describe(self) -> dict[str, Any]:
        raise NotImplementedError

    def heavy_parts(self) -> dict[str, np.ndarray]:
        """Arrays that would slow a drag. The browser asks for those it lacks once the controls are at rest."""
        return {}

    def part_id(self, array: np.ndarray) -> str:
        return str(zlib.crc32(np.ascontiguousarray(array).data))

    def pack_part(self, array: np.ndarray) -> str:
        return pack(array)

    def parts(self, wanted: Container[str] | None = None) -> dict[str, dict[str, Any]]:
        """Each heavy part's identity, with its content if it is small or wanted. None wants them all."""
        return {
            label: {"id": self.part_id(array)}
            | ({"data": self.pack_part(array)} if wanted is None or label in wanted or array.size < SMALL else {})
            for label, array in self.heavy_parts().items()
        }

    @cached_property
    def message(self) -> dict[str, Any]:
        """Worked out once, so a panel that keeps an unchanged view pays nothing more for it."""
        return {"kind": type(self).__name__, "width": self.width, "parts": self.parts(()), **self.describe()}

    def receive(self, value: Any) -> None:
        """Act on what the learner did to this view."""


@dataclass
class Picture(View):
    """A PIL image, a 3 x H x W tensor in 0..1, or an H x W map coloured by `scale` up to `limit`.

    `boxes` are (top, left, height, width), and `rings` circle pixels. `on_pick(row, column)` follows clicks, drags and
    arrow keys, which move `step` pixels from `cursor`. `on_draw(start, end)` gets each piece of a stroke.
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
    rings: Sequence[Cell] = ()
    on_pick: Callable[[int, int], object] | None = None
    on_draw: Callable[[Cell, Cell], object] | None = None
    cursor: Cell | None = None
    step: int = 1

    def __post_init__(self) -> None:
        self.values = as_array(self.image)
        self.low, self.high = colour_range(self.values, self.scale, self.limit)

    def heavy_parts(self) -> dict[str, np.ndarray]:
        # A picture with far more pixels than its place on the screen is sent at half size first.
        is_large = self.values.shape[1] > 1.5 * self.width and self.values.size >= SMALL and len(self.values) > 1
        return {"pixels": self.values} if is_large else {}

    def part_id(self, array: np.ndarray) -> str:
        return f"{super().part_id(array)} from {self.low} to {self.high}"

    def pack_part(self, array: np.ndarray) -> str:
        return pack(to_bytes(array, self.low, self.high))

    def describe(self) -> dict[str, Any]:
        rows, columns = self.values.shape[:2]
        first = _halved(self.values) if self.heavy_parts() else self.values
        description = {
            "pixels": self.pack_part(first),
            "sent_shape": first.shape[:2],
            "caption": self.caption,
            "rows": rows,
            "columns": columns,
            "numbers": [],
            "boxes": [[float(side) for side in box] for box in self.boxes],
            "rings": list(self.rings),
            "action": "draw" if self.on_draw else "pick" if self.on_pick else None,
            "cursor": self.cursor and [int(place) for place in self.cursor],
            "step": self.step,
        }
        if self.values.ndim == 3:
            return description
        colours = palette(self.scale)
        if self.numbers:
            cells = zip(self.values.flat, colours[to_bytes(self.values, self.low, self.high).ravel()], strict=True)
            description["numbers"] = [[number_text(value), ink_on(colour)] for value, colour in cells]
        if self.legend:
            stops = ", ".join(_css(colour) for colour in colours[[0, 64, 128, 192, 255]])
            low = ("≤ " if self.values.min() < self.low - 1e-6 else "") + number_text(self.low)
            high = ("≥ " if self.values.max() > self.high + 1e-6 else "") + number_text(self.high)
            description["legend"] = [low, f"linear-gradient(to right, {stops})", high]
        return description | {"palette": pack(colours)}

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
        pictures = [
            each.message | {"parts": each.parts(), "width": self.width // self.columns} for each in self.pictures
        ]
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
            [f"{round(float(value), 3) + 0:g}", ink_on(colour), _css(colour)]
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

    def heavy_parts(self) -> dict[str, np.ndarray]:
        arrays = {"inputs": self.inputs, "winners": self.winners, **self.results}
        return {label: as_array(array) for label, array in arrays.items() if array is not None}

    def feeding(self, outputs: int) -> np.ndarray:
        """For each output row (or column), the input rows (or columns) under its window."""
        return (self.stride * np.arange(outputs)[:, None] + self.dilation * np.arange(self.size)).astype(np.int32)

    def describe(self) -> dict[str, Any]:
        rows, columns = next(iter(self.results.values())).shape
        return {
            "source": self.source,
            "target": self.target,
            "size": self.size,
            "rows": pack(self.feeding(rows)),
            "columns": pack(self.feeding(columns)),
            "weights": None if self.weights is None else as_array(self.weights).ravel().tolist(),
            "results": list(self.results),
            "lines": list(self.lines),
            "row_views": list(self.row_views),
        }
