import numpy as np
import pytest
import torch
import torch.nn.functional as F

GRID = torch.randperm(64, generator=torch.Generator().manual_seed(0)).float().view(8, 8)
POOLING = f"from convbook.widgets.pooling import PoolingExplorer\nPoolingExplorer({GRID.tolist()})"
# A stand-in for the network: how much each part of the scene differs from the empty landscape.
BEAR = """
import torch.nn.functional as F
from convbook import to_tensor
from convbook.widgets.bear import BearScene
empty = to_tensor(BearScene(lambda scene: to_tensor(scene)[0, :7, :7], width=0).scene)
bear = BearScene(lambda scene: F.avg_pool2d((to_tensor(scene) != empty).any(0, keepdim=True).float(), 32)[0])
bear
"""


def test_pooling_matches_torch_and_marks_the_winner(lab):
    widget = lab.widget(POOLING)
    assert torch.equal(widget.numbers("output"), F.max_pool2d(GRID[None], 2).flatten())
    widget.point("output", 1, 2)
    assert float(widget.view("window").locator("td.cb-chosen").inner_text()) == GRID[2:4, 4:6].max()
    assert widget.view("input").locator(".cb-ring").count() == 16

    widget.slide("Move right by", 1)
    moved = F.pad(GRID, (1, -1))
    changed = (F.max_pool2d(moved[None], 2) != F.max_pool2d(GRID[None], 2)).sum()
    assert f"changes {changed} of 16" in widget.text("readout")
    widget.choose("Keep the", "first of each window")
    assert torch.equal(widget.numbers("output"), moved[::2, ::2].flatten())
    widget.choose("Keep the", "average")
    widget.slide("Window size", 1)
    assert torch.allclose(widget.numbers("output"), F.avg_pool2d(moved[None], 3).flatten(), atol=0.5)
    assert not widget.view("window").locator("td.cb-chosen").count()


def test_the_map_follows_the_bear(lab):
    widget = lab.widget(BEAR)
    widget.slide("Bear's width", 3)  # 32 px
    widget.drag("scene", (100, 100), (60, 150), (16, 208))
    assert widget.numbers("map").argmax() == 6
    widget.press("scene", *["ArrowDown"] * 4)
    chances = widget.numbers("map")
    assert chances.argmax() == 13
    average, maximum = (float(line) for line in widget.text("pooled").splitlines() if line[:1].isdigit())
    assert (average, maximum) == pytest.approx((chances.mean().item(), chances.max().item()), abs=0.01)

    brown = widget.pixels("scene")
    widget.choose("Bear", "black")
    assert not np.array_equal(widget.pixels("scene"), brown)
    widget.slide("Bear's width", 0)
    assert not widget.numbers("map").any()
    widget.slide("Landscape", 4)
    assert np.array_equal(widget.pixels("scene"), lab.python("__import__('numpy').array(bear.landscapes[4])"))
