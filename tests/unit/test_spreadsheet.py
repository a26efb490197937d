import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from openpyxl import load_workbook

from convbook.datasets import load_digits
from convbook.spreadsheet import spreadsheet_values, write_spreadsheet

# name: (sheet, each channel's top left cell, size)
PLACES = {
    "conv1": ("Conv1", ["H10", "H39"], 26),
    "relu1": ("Conv1", ["AI10", "AI39"], 26),
    "conv2": ("Conv2", ["H10", "H39"], 24),
    "relu2": ("Conv2", ["AG10", "AG39"], 24),
    "pooled": ("Pool", ["B10", "O10"], 12),
    "dropped": ("Dropout", ["AB13", "AB27"], 12),
    "dense": ("Input", ["B7"], 1),
    "average_pool": ("Output", ["H7"], 1),
}
EDITS = {
    "nothing": [],
    "weight": [("Conv1", "C11", 1.5)],
    "deeper_weight_and_bias": [("Conv2", "B44", -2), ("Conv2", "B20", 0.3), ("Conv1", "B44", -0.2)],
    "pixel": [("Input", "O24", 0.25), ("Input", "F14", 1)],
    "threshold": [("Dropout", "B10", 0.2)],
    "drop_everything": [("Dropout", "B10", 1)],
    "evaluation": [("Dropout", "H10", 0)],
}


def read(book, sheet, corners, size):
    def block(cell):
        return [[cell.offset(row, column).value for column in range(size)] for row in range(size)]

    return torch.tensor([block(book[sheet][corner]) for corner in corners], dtype=torch.float64)


def forward(book):
    """The network in torch, with the pixels, weights and settings that stand in the workbook."""
    first = read(book, "Conv1", ["B10", "B39"], 3)[:, None]
    second = read(book, "Conv2", ["B10", "B15", "B39", "B44"], 3).reshape(2, 2, 3, 3)
    conv1 = F.conv2d(read(book, "Input", ["B10"], 28), first, read(book, "Conv1", ["B15", "B44"], 1).flatten())
    conv2 = F.conv2d(conv1.relu(), second, read(book, "Conv2", ["B20", "B49"], 1).flatten())
    dropped = pooled = F.max_pool2d(conv2.relu(), 2)
    p, training = read(book, "Dropout", ["B10", "H10"], 1).flatten()
    if training:
        dropped = (pooled / (1 - p)).masked_fill(read(book, "Dropout", ["B13", "B27"], 12) < p, 0)
    dense_bias, average_bias, *weights = read(book, "Output", ["B10", "AC10", "AC16", "AC30"], 1).flatten()
    dense = F.linear(dropped.flatten(), read(book, "Output", ["B13", "B27"], 12).flatten()) + dense_bias
    average = F.adaptive_avg_pool2d(dropped, 1).flatten() @ torch.stack(weights) + average_bias
    return dict(zip(PLACES, [conv1, conv1.relu(), conv2, conv2.relu(), pooled, dropped, dense, average], strict=True))


def assert_shows(book, expected):
    for name, place in PLACES.items():
        torch.testing.assert_close(read(book, *place).flatten(), expected[name].flatten(), atol=1e-9, rtol=0)


def formulas(book):
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


@pytest.fixture(scope="module")
def digit():
    return load_digits()[0][0]


@pytest.fixture(scope="module")
def written(digit, tmp_path_factory):
    return write_spreadsheet(tmp_path_factory.mktemp("sheet") / "cnn.xlsx", digit)


@pytest.fixture(scope="module")
def recalculated(written):
    if not shutil.which("soffice"):
        (pytest.fail if os.environ.get("CONVBOOK_REQUIRE_TOOLS") else pytest.skip)("LibreOffice is not installed")
    folder = written.parent
    for name, edits in EDITS.items():
        book = load_workbook(written)  # Saving again drops the stored results, so LibreOffice has to calculate.
        for sheet, cell, value in edits:
            book[sheet][cell] = value
        book.save(folder / f"{name}.xlsx")
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", "done", *(f"{name}.xlsx" for name in EDITS)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)
    return {name: load_workbook(folder / "done" / f"{name}.xlsx", data_only=True) for name in EDITS}


@pytest.mark.parametrize("edit", EDITS)
def test_libreoffice_matches_torch(recalculated, edit):
    book = recalculated[edit]
    assert_shows(book, forward(book))
    assert (book["Input"]["B7"].value == recalculated["nothing"]["Input"]["B7"].value) == (edit == "nothing")


def test_spreadsheet_values_says_what_the_sheet_will_show(recalculated, digit):
    assert_shows(recalculated["nothing"], spreadsheet_values(digit))
    assert_shows(recalculated["threshold"], spreadsheet_values(digit, threshold=0.2))
    assert_shows(recalculated["drop_everything"], spreadsheet_values(digit, threshold=1))
    assert_shows(recalculated["evaluation"], spreadsheet_values(digit, training=False))


def test_a_viewer_that_does_not_calculate_sees_every_result(written, recalculated):
    stored = load_workbook(written, data_only=True)
    for cell in formulas(load_workbook(written)):
        sheet, at = cell.parent.title, cell.coordinate
        assert stored[sheet][at].value == pytest.approx(recalculated["nothing"][sheet][at].value, abs=1e-9)


def test_only_shared_functions_and_a_colour_scale_on_every_sheet(written):
    book = load_workbook(written)
    used = {name for cell in formulas(book) for name in re.findall(r"([A-Z.]+)\(", cell.value)}
    assert used == {"SUMPRODUCT", "SUM", "MAX", "AVERAGE", "IF"}
    assert all(len(sheet.conditional_formatting) for sheet in book)


def test_never_overwrites_unless_asked(tmp_path, digit):
    path = tmp_path / "mine.xlsx"
    path.write_text("my edits")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_spreadsheet(path, digit)
    assert path.read_text() == "my edits"
    assert write_spreadsheet(str(path), "chelsea", overwrite=True) == path
    assert load_workbook(path).sheetnames[0] == "Input"


def test_every_form_of_a_digit_gives_the_same_input(digit):
    whole = (digit[0] * 255).round().byte()
    for form in (digit, digit[0], digit[None], digit[0].numpy(), whole, whole.numpy(), digit.clone().requires_grad_()):
        torch.testing.assert_close(spreadsheet_values(form)["input"].float(), digit)


@pytest.mark.parametrize("image", [np.zeros((3, 28, 28)), np.zeros((10, 10)), np.full((28, 28), np.nan)])
def test_other_arrays_are_refused(tmp_path, image):
    with pytest.raises(ValueError, match="28 x 28"):
        write_spreadsheet(tmp_path / "cnn.xlsx", image)
    assert not list(tmp_path.iterdir())
