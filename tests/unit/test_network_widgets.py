"""What the widgets of the first lessons compute, against torch, for any settings."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from convbook.datasets import load_digits
from convbook.widgets.designer import HEADS, SHRINKS, CnnDesigner
from convbook.widgets.digit_pad import like_mnist
from convbook.widgets.explorer import KernelExplorer
from convbook.widgets.four_views import FourViews
from convbook.widgets.layers import LayerBrowser
from convbook.widgets.pooling import PoolingExplorer


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


@given(st.integers(3, 6), st.integers(3, 6), st.integers(1, 3), st.integers(1, 3), st.integers(0, 2))
def test_matrix_and_patches_equal_the_convolution(height, width, size, stride, padding):
    image, kernel = noise(height, width), noise(size, size)
    views = FourViews(image, kernel, stride=stride, padding=padding)
    expected = F.conv2d(image[None], kernel[None, None], stride=stride, padding=padding).flatten()
    assert not views.problem
    assert torch.allclose(views.matrix @ image.flatten(), expected, atol=1e-5)
    assert torch.allclose(views.patches @ kernel.flatten(), expected, atol=1e-5)


@given(st.integers(4, 15), st.integers(4, 15), st.integers(1, 4))
def test_pooling_equals_torchs(height, width, size):
    image = noise(height, width)
    for method, pool in {"max": F.max_pool2d, "average": F.avg_pool2d}.items():
        assert torch.allclose(
            PoolingExplorer(image, method=method, size=size).result, pool(image[None], size)[0], atol=1e-6
        )


@given(
    st.integers(8, 30), st.integers(1, 3), st.sampled_from([1, 3, 5]), st.sampled_from(SHRINKS), st.sampled_from(HEADS)
)
def test_the_designers_plan_describes_its_model(side, blocks, kernel_size, shrink, head):
    designer = CnnDesigner(side=side, blocks=blocks, kernel_size=kernel_size, shrink=shrink, head=head, channels=2)
    model, maps = designer.model().eval(), torch.ones(1, 1, side, side)
    for block, layer in zip(designer.plan(), model[:-1], strict=True):
        maps = layer(maps)
        assert maps.shape[1:] == (block.channels, block.side, block.side)
        assert sum(each.numel() for each in layer.parameters()) == block.parameters
    assert model[-1](maps).shape == (1, 10)

    # One row of pixels at a time is made NaN, which spreads to every value that can see it.
    rows = torch.ones(64, 1, 64, 8).masked_fill(torch.eye(64).bool()[:, None, :, None], torch.nan)
    last = model[:-1](rows)
    assert last[:, 0, last.shape[2] // 2, 0].isnan().sum() == block.field


def test_a_small_digit_in_a_corner_ends_up_like_mnists():
    for digit in load_digits()[0][:20, 0]:
        cornered = F.pad(F.avg_pool2d(digit[None], 2)[0], (0, 14, 14, 0))
        assert torch.cosine_similarity(like_mnist(cornered).flatten(), digit.flatten(), dim=0) > 0.7


def test_the_browser_explains_a_model_that_it_cannot_show():
    with pytest.raises(ValueError, match="no Conv2d"):
        LayerBrowser(nn.Linear(3, 3))
    model = nn.Conv2d(3, 6, 3, groups=3)
    model.spare = nn.Conv2d(6, 6, 1)
    browser = LayerBrowser(model, size=32)
    assert browser.maps.shape == (6, 30, 30) and not browser.problem
    browser.layer = "spare"
    assert "never uses" in browser.problem


def test_changes_made_from_python_are_drawn():
    views = FourViews(torch.ones(3, 3), [[1]])
    views.kernel = [[2, 0], [0, 3]]
    assert views.views["output"].values.tolist() == [[5, 5], [5, 5]]
    explorer = KernelExplorer(torch.ones(5, 5))
    explorer.image[0, 0] = 0
    explorer.relu = True
    assert explorer.views["input"].values[0, 0] == 0
