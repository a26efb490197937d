"""A small CNN as a spreadsheet of live formulas, and the same network in torch."""

import io
import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from openpyxl import Workbook
from openpyxl.formatting.rule import ColorScaleRule
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.dimensions import ColumnDimension
from openpyxl.worksheet.properties import PageSetupProperties
from PIL import ImageOps

from convbook.images import ImageSource, load_image, to_tensor

Picture = ImageSource | torch.Tensor | np.ndarray
Network = dict[str, torch.Tensor]
Formula = Callable[[int, int], str]

# The sheets, each with its title and explanation.
SHEETS = {
    "Input": (
        "A small convolutional network, one layer to a sheet",
        "The picture is 28 x 28 numbers, from 0 (black) to 1 (white). Here, larger numbers are shaded more deeply.",
        "On every sheet, cells with a border are yours to change. The rest are formulas: click one to read it.",
        "Nothing here is trained, so the two outputs mean nothing yet. Change a pixel and watch them move.",
    ),
    "Conv1": (
        "First convolution, then ReLU",
        "Each result is a 3 x 3 window of the input times the filter, added up, plus the bias. Every cell uses the "
        "same nine weights.",
        "ReLU turns negative results (blue) into 0 and keeps positive ones (red).",
        "These two filters are chosen, not learned, to find edges. Try swapping the signs of one.",
    ),
    "Conv2": (
        "Second convolution, then ReLU",
        "Two channels come in, so each filter has two 3 x 3 slices, one for each channel.",
        "Each result adds up both windows, each times its slice, plus the bias.",
        "These weights are random and untrained. Try setting one slice to 0, to see what the other contributes.",
    ),
    "Pool": (
        "2 x 2 max pooling",
        "Each cell is the largest of four cells on the Conv2 sheet, so height and width are halved.",
        "There are no weights here, and nothing to learn.",
    ),
    "Dropout": (
        "Dropout",
        "In training, a value is dropped if its draw is below the threshold p. The rest are multiplied by 1 / (1 - p).",
        "In evaluation, everything passes unchanged. Set Training to 0 to see it.",
        "A real network draws afresh at every step. These draws stay fixed, so you can see what p alone does.",
    ),
    "Output": (
        "Two ways to finish",
        "Dense: each of the 288 values from the Dropout sheet has its own weight, so position matters.",
        "Average pool: each channel is averaged first, so two weights are enough, for a picture of any size.",
        "All these weights are random and untrained. A classifier would have one such output for each class.",
    ),
}


def spreadsheet_values(image: Picture, threshold: float = 0.5, training: bool = True) -> Network:
    """Every weight and layer of the spreadsheet's network, by name, as torch computes them."""
    chance = np.random.RandomState(0)

    def untrained(limit: float, *shape: int) -> torch.Tensor:
        return torch.from_numpy(chance.uniform(-limit, limit, shape).round(2))

    edge = torch.tensor([[-1, -1, -1], [0, 0, 0], [1, 1, 1]]).double()
    net = {"input": _pixels(image), "filters1": torch.stack([edge, edge.T])[:, None], "bias1": torch.zeros(2).double()}
    net |= {"filters2": untrained(0.5, 2, 2, 3, 3), "bias2": torch.zeros(2).double()}
    net |= {"dense_weights": untrained(0.5, 2, 12, 12), "dense_bias": untrained(0.5, 1)}
    net |= {"average_weights": untrained(1, 2), "average_bias": untrained(0.5, 1)}
    net |= {"draws": torch.from_numpy(chance.randint(0, 100, (2, 12, 12)) / 100)}

    net["conv1"] = F.conv2d(net["input"], net["filters1"], net["bias1"])
    net["relu1"] = F.relu(net["conv1"])
    net["conv2"] = F.conv2d(net["relu1"], net["filters2"], net["bias2"])
    net["relu2"] = F.relu(net["conv2"])
    net["pooled"] = F.max_pool2d(net["relu2"], 2)
    ones = torch.ones_like(net["pooled"])
    net["mask"] = torch.where(net["draws"] < threshold, 0, ones / (1 - threshold)) if training else ones
    net["dropped"] = net["pooled"] * net["mask"]
    net["products"] = net["dropped"] * net["dense_weights"]
    net["dense"] = net["products"].sum() + net["dense_bias"][0]
    net["averages"] = net["dropped"].mean((1, 2))
    net["average_pool"] = net["averages"] @ net["average_weights"] + net["average_bias"][0]
    return net


def _pixels(image: Picture) -> torch.Tensor:
    if not isinstance(image, torch.Tensor | np.ndarray):
        image = to_tensor(ImageOps.fit(load_image(image).convert("L"), (28, 28)))
    pixels = image.detach().cpu().double() if isinstance(image, torch.Tensor) else torch.tensor(image.astype(float))
    if pixels.squeeze().shape != (28, 28) or not pixels.isfinite().all():
        raise ValueError(f"Give a photo, or 28 x 28 finite numbers. These have the shape {tuple(pixels.shape)}.")
    if pixels.max() > 1 and pixels.min() >= 0 and pixels.equal(pixels.round()):
        pixels = pixels / 255
    return pixels.reshape(1, 28, 28).round(decimals=7)


@dataclass
class _Grid:
    """Where a square block of cells stands."""

    sheet: str
    top: int
    left: int
    size: int

    def at(self, row: int, column: int, size: int = 1, pin: str = "") -> str:
        """A reference to one cell, or to the square window that starts there."""
        corners = [(get_column_letter(self.left + column + i), self.top + row + i) for i in sorted({0, size - 1})]
        return f"'{self.sheet}'!" + ":".join(f"{pin}{letter}{pin}{number}" for letter, number in corners)

    def __str__(self) -> str:
        return self.at(0, 0, self.size, pin="$")


class _Book:
    """A workbook that remembers what each of its formulas should come to."""

    def __init__(self) -> None:
        self.workbook = Workbook()
        self.workbook.remove(self.workbook.worksheets[0])
        self.results: dict[str, dict[str, float]] = {name: {} for name in SHEETS}
        for name, lines in SHEETS.items():
            sheet = self.workbook.create_sheet(name)
            sheet.sheet_view.showGridLines, sheet.sheet_view.zoomScale = False, 75
            sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
            sheet.page_setup.orientation = "landscape"
            sheet.column_dimensions["A"] = ColumnDimension(sheet, min=1, max=64, width=5)
            for row, line in enumerate(lines, 1):
                sheet.cell(row, 2, line).font = Font("Calibri", 14 if row == 1 else 11, b=row == 1)

    def grid(
        self, name: str, top: int, left: int, label: str, values: torch.Tensor, formula: Formula | None = None
    ) -> _Grid:
        """Write a labelled block: numbers to edit or, given `formula(row, column)`, formulas that yield `values`."""
        sheet, numbers = self.workbook[name], np.atleast_2d(values.numpy())
        sheet.cell(top - 1, left, label).font = Font("Calibri", 10, b=True)
        font, border = Font("Calibri", 9), Border(*[Side("thin", color="999999")] * 4)
        for (row, column), value in np.ndenumerate(numbers):
            cell = sheet.cell(top + row, left + column, float(value))
            cell.font, cell.number_format = font, "0.00;-0.00;0"
            sheet.row_dimensions[cell.row].height = 22  # Nearer to square, so that a digit keeps its shape.
            if formula:
                cell.value = "=" + formula(row, column).replace(f"'{name}'!", "")
                self.results[name][cell.coordinate] = float(value)
            else:
                cell.border = border
        grid = _Grid(name, top, left, len(numbers))
        if grid.size > 1:
            # Both ends of the scale follow the largest magnitude, so white stays at 0 whatever is edited.
            area = str(grid).partition("!")[2]
            reach = f"MAX(MAX({area}),-MIN({area}),0.01)"
            scale = ColorScaleRule("formula", f"-{reach}", "5B9BD5", "num", 0, "FFFFFF", "formula", reach, "E8705F")
            sheet.conditional_formatting.add(area.replace("$", ""), scale)
        return grid

    def setting(self, left: int, label: str, value: float, kind: Literal["whole", "decimal"], hint: str) -> _Grid:
        """Write one of dropout's settings, in a cell that accepts only 0 to 1."""
        grid = self.grid("Dropout", 10, left, label, torch.tensor(value))
        cell = self.workbook["Dropout"].cell(grid.top, grid.left)
        cell.number_format = "General"
        rule = DataValidation(kind, "0", "1", showErrorMessage=True, error=hint, sqref=cell.coordinate)
        cell.parent.add_data_validation(rule)
        return grid

    def to_bytes(self) -> bytes:
        """The .xlsx file. openpyxl leaves results empty, so they are filled in for viewers that do not calculate."""
        plain, filled = io.BytesIO(), io.BytesIO()
        self.workbook.save(plain)
        with zipfile.ZipFile(plain) as source, zipfile.ZipFile(filled, "w", zipfile.ZIP_DEFLATED) as target:
            files = {name: source.read(name) for name in source.namelist()}
            for sheet in self.workbook:
                files[sheet.path[1:]] = _with_results(files[sheet.path[1:]].decode(), self.results[sheet.title])
            for name, contents in files.items():
                target.writestr(name, contents)
        return filled.getvalue()


def _with_results(sheet_xml: str, results: dict[str, float]) -> bytes:
    empty_result = r'(<c r="(\w+)"[^>]*><f>[^<]*</f>)<v(?: ?/>|></v>)'
    return re.sub(empty_result, lambda cell: f"{cell[1]}<v>{results[cell[2]]}</v>", sheet_xml).encode()


def write_spreadsheet(path: str | os.PathLike[str], image: Picture, *, overwrite: bool = False) -> Path:
    """Write an .xlsx file in which `image` passes through a small CNN, and return its path.

    `image` is 28 x 28 numbers (0 to 1, or whole numbers to 255), or anything that `load_image` takes.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() != ".xlsx":
        raise ValueError(f"The file's name must end in .xlsx, unlike '{path.name}'.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"'{path}' exists and may hold your edits. Choose another name, or pass overwrite=True.")
    net, book = spreadsheet_values(image), _Book()
    maps = [book.grid("Input", 10, 2, "Input (28 x 28)", net["input"][0])]
    for layer in (1, 2):
        maps = [_convolution(book, net, layer, channel, maps) for channel in (0, 1)]
    threshold = book.setting(2, "Threshold p", 0.5, "decimal", "Type a number from 0 to 1.")
    training = book.setting(8, "Training (1) or evaluation (0)", 1, "whole", "Type 1 or 0.")
    maps = [_pool_and_drop(book, net, channel, maps[channel], threshold, training) for channel in (0, 1)]
    _outputs(book, net, maps)
    contents = book.to_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb" if overwrite else "xb") as file:
        file.write(contents)
    return path


def _convolution(book: _Book, net: Network, layer: int, channel: int, inputs: list[_Grid]) -> _Grid:
    sheet, top, name = f"Conv{layer}", 10 + 29 * channel, f"Filter {channel + 1}"
    labels = [f"{name}: {('horizontal', 'vertical')[channel]} edges"]
    if layer == 2:
        labels = [f"{name}, on channel 1", f"{name}, on channel 2"]
    weights = net[f"filters{layer}"][channel]
    slices = [book.grid(sheet, top + 5 * i, 2, label, weights[i]) for i, label in enumerate(labels)]
    bias = book.grid(sheet, top + 5 * len(slices), 2, "Bias", net[f"bias{layer}"][channel])

    def window(row: int, column: int) -> str:
        sums = [f"SUMPRODUCT({grid.at(row, column, 3)},{kernel})" for grid, kernel in zip(inputs, slices, strict=True)]
        return f"{'+'.join(sums)}+{bias}"

    before, after = net[f"conv{layer}"][channel], net[f"relu{layer}"][channel]
    result = book.grid(sheet, top, 8, f"{name}'s result ({len(before)} x {len(before)})", before, window)
    label = f"After ReLU: channel {channel + 1}"
    return book.grid(sheet, top, 9 + result.size, label, after, lambda *cell: f"MAX(0,{result.at(*cell)})")


def _pool_and_drop(book: _Book, net: Network, channel: int, source: _Grid, p: _Grid, training: _Grid) -> _Grid:
    def grid(sheet: str, top: int, left: int, label: str, key: str, formula: Formula | None = None) -> _Grid:
        return book.grid(sheet, top, left, f"Channel {channel + 1}: {label}", net[key][channel], formula)

    def scale(row: int, column: int) -> str:
        return f"IF({training}=1,IF({draws.at(row, column)}<{p},0,1/(1-{p})),1)"

    top, left = 13 + 14 * channel, 2 + 13 * channel
    pooled = grid("Pool", 10, left, "pooled (12 x 12)", "pooled", lambda r, c: f"MAX({source.at(2 * r, 2 * c, 2)})")
    draws = grid("Dropout", top, 2, "random draws", "draws")
    mask = grid("Dropout", top, 15, "mask", "mask", scale)
    return grid("Dropout", top, 28, "pooled x mask", "dropped", lambda *cell: f"{pooled.at(*cell)}*{mask.at(*cell)}")


def _outputs(book: _Book, net: Network, maps: list[_Grid]) -> None:
    def terms(channel: int) -> tuple[str, str]:
        top, name, values = 13 + 14 * channel, f"Channel {channel + 1}", maps[channel]
        weights = grid(top, 2, f"{name}: dense weights", net["dense_weights"][channel])
        label, expected = f"{name}: value x weight", net["products"][channel]
        products = grid(top, 15, label, expected, lambda *cell: f"{values.at(*cell)}*{weights.at(*cell)}")
        average = grid(top, 29, f"{name}: average", net["averages"][channel], lambda *_: f"AVERAGE({values})")
        weight = grid(top + 3, 29, f"{name}: average's weight", net["average_weights"][channel])
        return f"SUM({products})", f"{average}*{weight}"

    grid = partial(book.grid, "Output")
    dense, average = ("+".join(parts) for parts in zip(terms(0), terms(1), strict=True))
    dense += f"+{grid(10, 2, 'Dense bias', net['dense_bias'])}"
    average += f"+{grid(10, 29, 'Average-pool bias', net['average_bias'])}"
    # Every sheet shows both outputs, so that an edit's effect is always in view.
    for sheet in SHEETS:
        book.grid(sheet, 7, 2, "Dense output", net["dense"], lambda *_: dense)
        book.grid(sheet, 7, 8, "Average-pool output", net["average_pool"], lambda *_: average)
        for left in (2, 8):
            book.workbook[sheet].merge_cells(start_row=7, end_row=7, start_column=left, end_column=left + 2)
            cell = book.workbook[sheet].cell(7, left)
            cell.font, cell.number_format = Font("Calibri", 12, b=True), "0.0000"
            cell.alignment = Alignment("left")
