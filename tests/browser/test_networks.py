import numpy as np
import torch

from convbook import load_image, to_tensor
from convbook.crops import centre_crop
from convbook.folders import DATA

DROPOUT = (
    "import torch\nfrom convbook.widgets.dropout import DropoutExplorer\nDropoutExplorer(torch.full((3, 4, 4), 3))"
)
DESIGNER = "from convbook.widgets.designer import CnnDesigner\ndesigner = CnnDesigner()\ndesigner"
MODEL = """
import torch
from torch import nn
from convbook.widgets.digit_pad import DigitPad
from convbook.widgets.layers import LayerBrowser
torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(1, 12, 3), nn.ReLU(True), nn.Conv2d(12, 4, 5), nn.Flatten(), nn.Linear(4 * 22 * 22, 10))
"""
TRAINING = """
import copy, time
spare = copy.deepcopy(model)
def train(model, pause):
    torch.manual_seed(1)
    optimiser = torch.optim.SGD(model.parameters(), 0.01)
    for step in range(15):
        optimiser.zero_grad()
        model(torch.rand(4, 1, 28, 28)).square().mean().backward()
        optimiser.step()
        time.sleep(pause)
    return model[0].weight.detach()
"""


def test_dropout_masks_by_the_draws_on_show(lab):
    widget = lab.widget(DROPOUT)
    widget.slide("Threshold p", 15)
    draws = widget.numbers("draws")
    assert torch.equal(widget.numbers("output"), 12.0 * (draws >= 0.75))
    widget.toggle("Rescale")
    assert torch.equal(widget.numbers("output"), 3.0 * (draws >= 0.75))
    widget.click("Draw again")
    assert not torch.equal(widget.numbers("draws"), draws)
    widget.toggle("Whole channels")
    assert not widget.numbers("draws").view(3, 16).std(1).round(decimals=4).any()
    widget.toggle("Training mode")
    assert widget.numbers("output").tolist() == [3] * 48


def test_the_designers_table_follows_each_control(lab):
    widget = lab.widget(DESIGNER)
    assert "64 × 2 × 2" in widget.text("layers") and "31 px" in widget.text("layers")
    widget.slide("Image side", 2)
    widget.slide("Blocks", 1)
    widget.slide("First channels", 0)
    widget.slide("Kernel size", 2)
    widget.choose("Shrink by", "max pooling")
    widget.choose("Head", "dense")
    assert "8 × 14 × 14" in widget.text("layers")
    assert f"{lab.python('sum(each.numel() for each in designer.model().parameters())'):,} param" in widget.text(
        "readout"
    )
    widget.slide("Blocks", 5)
    assert "cannot pool a 1 × 1 map" in widget.problem


def test_the_pad_shows_the_models_answer_for_what_is_drawn(lab):
    widget = lab.widget(MODEL + "pad = DigitPad(model)\npad")
    widget.drag("pad", (2, 3), (10, 3))
    assert widget.pixels("pad")[2:11, 3].min() == 255 and widget.pixels("seen")[6:22, 14].min() > 200
    best = lab.python("model(pad.seen[None, None]).argmax()")
    assert f"The model says {best}," in widget.text("readout")
    widget.toggle("Centre and resize")
    assert np.array_equal(widget.pixels("seen"), widget.pixels("pad"))
    widget.toggle("Erase")
    widget.drag("pad", (2, 3), (5, 3))
    assert not widget.pixels("pad")[:6].any() and widget.pixels("pad").any()
    widget.click("Clear")
    assert "blank" in widget.text("readout")
    widget.toggle("Erase")
    widget.press("pad", "Shift+ArrowRight")
    assert widget.pixels("pad").any()


def test_the_browser_shows_each_layers_kernels_and_maps(lab):
    widget = lab.widget(MODEL + "browser = LayerBrowser(model, size=28)\nbrowser")

    def shows(view, expression):
        values, drawn = np.array(lab.python(expression)), widget.pixels(view).astype(int)
        clear = np.abs(values) > 0.1 * np.abs(values).max()
        return np.array_equal((drawn[..., 0] > drawn[..., 2])[clear], values[clear] > 0)

    widget.choose("Picture", "brick")
    widget.slide("More kernels", 1)
    assert widget.view("maps").locator("canvas").count() == 4
    assert shows("kernels", "model[0].weight[8, 0]") and shows("maps", "model[0](browser.pictures['brick'])[8]")
    widget.choose("Layer", "2")
    widget.slide("Weights on input channel", 5)
    widget.upload(DATA / "photos" / "coffee.png")
    grey = to_tensor(centre_crop(load_image("coffee"), 28).convert("L"))[0]
    assert np.allclose(widget.pixels("input")[..., 0], 255 * grey, atol=1)
    assert shows("kernels", "model[2].weight[0, 5]") and shows("maps", "model[:3](browser.pictures['your photo'])[0]")
    assert lab.python("model.training")


def test_using_a_widget_while_a_cell_trains_changes_neither(lab):
    widget = lab.widget(MODEL + TRAINING + "browser = LayerBrowser(model, size=28)\nbrowser")
    before = widget.pixels("maps")
    lab.start_python("disturbed = train(model, pause=0.1)")
    for picture in ["brick", "coffee", "camera"]:
        widget.choose("Picture", picture)
    assert np.array_equal(widget.pixels("maps"), before) and not widget.problem
    assert lab.python("disturbed") == lab.python("train(spare, pause=0)")


def test_the_keyboard_alone_reaches_and_moves_each_kind_of_control(lab):
    widget, keyboard = lab.widget(DESIGNER), lab.page.keyboard
    widget.control("Image side").focus()
    for key in ["ArrowRight", "ArrowRight", "Tab", "ArrowLeft", "Tab", "Tab", "Tab", "Tab", "ArrowDown"]:
        keyboard.press(key)
        widget.settle()
    assert lab.python("designer.side, designer.blocks, designer.head") == [112, 3, "dense"]

    widget = lab.widget(DROPOUT)
    widget.control("Threshold p").focus()
    draws = widget.numbers("draws")
    for key in ["Tab", "Space", "Tab", "Tab", "Tab", "Enter"]:
        keyboard.press(key)
        widget.settle()
    assert "0 of 48" in widget.text("readout") and not torch.equal(widget.numbers("draws"), draws)


def test_keys_typed_in_a_widget_never_change_the_notebook(lab):
    widget = lab.widget(DROPOUT)
    cells = "jupyterapp.shell.currentWidget.model.toJSON().cells.map(cell => [cell.cell_type, cell.source])"
    before = lab.page.evaluate(cells)
    for control in [widget.control("Threshold p"), widget.control("Rescale"), widget.root.get_by_role("button")]:
        control.click()
        lab.page.keyboard.type("brmxdd")
    widget.settle()
    assert lab.page.evaluate(cells) == before
