"""Lesson 01 in real JupyterLab: each control is moved, and what is drawn is compared with torch."""

import matplotlib as mpl
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from jupyter_lab import Widget, expect
from lessons import SOURCES, read_lesson
from PIL import Image

from convbook import load_image, to_tensor

VERTICAL = torch.tensor([[-1.0, 0, 1]] * 3)
IMPORT = "import time, torch\nfrom convbook.widgets.explorer import KernelExplorer\n"


def grey(name):
    return to_tensor(load_image(name).convert("L"))[0]


def conv(image, kernel, **geometry):
    return F.conv2d(image[None, None], kernel[None, None], **geometry)[0, 0]


def number(text):
    return float(text.strip("≤≥ ").replace("−", "-"))


def assert_shows(widget, expected):
    """The output's colours are those of the expected values, on the scale that its legend states."""
    low, high = map(number, widget.view("output").locator(".cb-legend").inner_text().split("\n"))
    colours = mpl.colormaps["RdBu_r" if low < 0 else "gray"](((expected - low) / (high - low)).numpy(), bytes=True)
    drawn = widget.pixels("output")
    assert not widget.problem
    assert drawn.shape[:2] == expected.shape
    assert np.abs(drawn.astype(int) - colours[..., :3]).max() <= 6


def arithmetic(widget, part):
    return torch.tensor([number(text) for text in widget.root.locator(f"[data-part={part}] td").all_inner_texts()])


@pytest.fixture
def lesson(lab):
    with lab.running(read_lesson(SOURCES[0])):
        yield lab


def test_lesson_01(lesson):
    assert not lesson.python("'fastai' in __import__('sys').modules")
    explorer, brick = Widget(lesson.cell("explorer = ").locator(".cb-panel")), grey("brick")
    assert_shows(explorer, conv(brick, VERTICAL.T))
    explorer.choose("Picture", "camera")
    explorer.choose("Preset", "blur")
    camera = grey("camera")
    assert_shows(explorer, conv(camera, torch.ones(3, 3) / 9))
    explorer.slide("Kernel size", 2)
    assert_shows(explorer, conv(camera, torch.ones(7, 7) / 49))
    explorer.slide("Kernel size", 0)
    explorer.choose("Preset", "vertical edges")
    geometry = {}
    for name, position, value in [("stride", 1, 2), ("padding", 3, 3), ("dilation", 1, 2)]:
        explorer.slide(name.title(), position)
        geometry[name] = value
        assert_shows(explorer, conv(camera, VERTICAL, **geometry))
    explorer.toggle("ReLU")
    explorer.type("Row 0, column 1", "-1/2")
    kernel = VERTICAL.clone()
    kernel[0, 1] = -0.5
    expected = conv(camera, kernel, **geometry).relu()
    assert_shows(explorer, expected)
    assert torch.allclose(torch.tensor(lesson.python("explorer.result")), expected, atol=1e-5)
    names = {"F": F, "image": camera, "kernel": torch.tensor(lesson.python("explorer.kernel"))}
    exec(explorer.text("code"), names)
    assert torch.equal(names["result"], expected)

    own = Widget(lesson.cell("def repeats_the_border").locator(".cb-panel"))
    assert "differs from torch at 252 of 4,096" in own.text("verdict")
    marked = own.pixels("difference")[..., 0] > 200
    assert marked[0].all() and not marked[1:-1, 1:-1].any()
    own.slide("Padding", 0)
    assert "matches torch" in own.text("verdict")

    replay = Widget(lesson.cell("KernelReplay(").locator(".cb-panel"))
    assert not np.array_equal(replay.pixels("kernel"), replay.pixels("hidden"))
    replay.slide("Step", 600)
    assert np.abs(replay.pixels("output").astype(int) - replay.pixels("wanted")).max() <= 6
    assert "Step 600" in replay.text("readout")


def test_pointing_stepping_and_playing_need_no_kernel(lab):
    explorer = lab.widget(IMPORT + "e = KernelExplorer('camera', stride=2, padding=1, dilation=2)\ne")
    explorer.choose("Preset", "horizontal edges")
    readout = explorer.root.locator(".cb-readout")
    expect(readout).not_to_contain_text("…")
    lab.run("heard = []\ne.on_msg(lambda *message: heard.append(message))\ne")
    explorer = Widget(lab.page.locator(".cb-panel:visible"))
    expect(readout).not_to_contain_text("…")
    before = lab.python("len(heard)")

    explorer.point("output", 60, 100)
    ((row, column),) = explorer.lit("output")
    assert abs(row - 60) <= 1 and abs(column - 100) <= 1
    explorer.press("output", "ArrowDown", "Shift+ArrowRight")
    explorer.click("Step")
    explorer.click("Step")
    explorer.click("Back")
    row, column = row + 1, column + 11
    window = F.pad(grey("camera"), [1] * 4)[2 * row :: 2, 2 * column :: 2][:3, :3]
    assert explorer.lit("input") == [(2 * row, 2 * column)]
    assert torch.allclose(arithmetic(explorer, "window"), window.flatten(), atol=6e-4)
    assert torch.allclose(arithmetic(explorer, "products"), (window * VERTICAL.T).flatten(), atol=6e-4)
    assert number(readout.inner_text().split("=")[1]) == pytest.approx(float((window * VERTICAL.T).sum()), abs=6e-4)

    explorer.click("Play")
    expect(readout).not_to_contain_text(f"column {column}:")
    explorer.click("Pause")
    paused = readout.inner_text()
    lab.page.wait_for_timeout(500)
    assert readout.inner_text() == paused
    assert lab.python("len(heard)") == before


def test_drawing_and_weights_by_mouse_and_keyboard(lab):
    explorer = lab.widget(IMPORT + "e = KernelExplorer('draw on a grid', padding=1)\ne")
    explorer.click("Clear")
    explorer.drag("input", (2, 1), (2, 6))
    explorer.press("input", "ArrowDown", "Shift+ArrowDown")
    explorer.toggle("Erase")
    explorer.drag("input", (2, 1))
    drawing = torch.zeros(9, 9)
    drawing[1, 1:6] = drawing[2:4, 5] = 1
    assert lab.python("e.image") == drawing.tolist()

    explorer.control("Row 0, column 0").press("ArrowUp")
    centre = explorer.control("Row 1, column 1").bounding_box()
    x, y = centre["x"] + 10, centre["y"] + 10
    lab.page.mouse.move(x, y)
    lab.page.mouse.down()
    lab.page.mouse.move(x, y - 32, steps=4)
    lab.page.mouse.up()
    explorer.settle()
    kernel = VERTICAL + torch.tensor([[0.1, 0, 0], [0, 0.5, 0], [0, 0, 0]])
    assert_shows(explorer, conv(drawing, kernel, padding=1))
    assert explorer.control("Preset").input_value() == "your own"


def test_uploading_a_large_sideways_photo_and_a_file_that_is_no_photo(lab, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 60, (1500, 2000, 3), dtype=np.uint8)
    pixels[:, :1000] += 190
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(pixels).save(tmp_path / "phone.JPG", exif=exif, quality=98)
    assert (tmp_path / "phone.JPG").stat().st_size > 2_000_000
    explorer = lab.widget(IMPORT + "KernelExplorer()")
    explorer.upload(tmp_path / "phone.JPG")
    shown = explorer.pixels("input")
    assert shown.shape[:2] == (512, 384)
    assert shown[:250].min() > 180 > 70 > shown[262:].max()

    explorer.upload({"name": "<b>notes.jpg", "mimeType": "image/jpeg", "buffer": b"not a photo"})
    assert "<b>notes.jpg" in explorer.problem and "not a photo" in explorer.problem
    assert np.array_equal(explorer.pixels("input"), shown)


def test_an_impossible_setting_shows_its_cause_until_it_is_undone(lab):
    explorer = lab.widget(IMPORT + "KernelExplorer('draw on a grid', dilation=2)")
    explorer.slide("Kernel size", 2)
    assert "spans 13 pixels" in explorer.problem
    explorer.slide("Padding", 2)
    assert not explorer.problem and explorer.pixels("output").shape[:2] == (1, 1)
    explorer.type("Row 0, column 0", "one")
    assert "“one” is not a number" in explorer.problem


def test_a_wild_drag_skips_values_and_settles_on_the_last(lab):
    explorer = lab.widget(
        IMPORT + "calls = []\n"
        "def slow(image, kernel, padding):\n"
        "    calls.append(padding); time.sleep(0.05); raise IndexError('off the edge')\n"
        "KernelExplorer(function=slow)"
    )
    explorer.control("Padding").evaluate(
        "bar => { for (let n = 0; n <= 203; n++) { bar.value = n % 5; bar.dispatchEvent(new Event('input')) } }"
    )
    explorer.settle()
    assert lab.python("calls") == [0, 0, 3]
    assert explorer.pixels("output").shape[:2] == (68, 68)
    assert "IndexError: off the edge" in explorer.text("verdict")


def test_python_moves_the_widget_and_a_move_made_while_a_cell_runs_arrives(lab):
    explorer = lab.widget(IMPORT + "e = KernelExplorer()\ne")
    lab.start_python("e.kernel = 'blur'; e.stride = 6; time.sleep(1)")
    expect(explorer.control("Stride")).to_have_attribute("aria-valuetext", "6")
    explorer.slide("Padding", 1)
    assert_shows(explorer, conv(grey("camera"), torch.ones(3, 3) / 9, stride=6, padding=1))
