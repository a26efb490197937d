"""The explorer as Python sees it."""

import base64

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter

from convbook.widgets.explorer import KernelExplorer


@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 3), st.integers(1, 2), st.integers(0, 99))
def test_each_output_is_the_sum_over_the_window_that_lights_up(size, stride, padding, dilation, seed):
    generator = torch.Generator().manual_seed(seed)
    image, kernel = torch.rand(8, 11, generator=generator), torch.randn(size, size, generator=generator)
    explorer = KernelExplorer(image, kernel, stride=stride, padding=padding, dilation=dilation)
    sent = explorer.views["window"].message
    rows, columns = (
        np.frombuffer(base64.b64decode(sent[key]), np.int32).reshape(-1, size) for key in ["rows", "columns"]
    )
    padded = F.pad(image, [padding] * 4).numpy()
    sums = [[(padded[np.ix_(r, c)] * kernel.numpy()).sum() for c in columns] for r in rows]
    assert np.allclose(sums, explorer.result, atol=1e-5)


def test_display_holds_the_live_widget_and_a_described_still():
    data, _ = DisplayFormatter().format(KernelExplorer())
    assert "application/vnd.jupyter.widget-view+json" in data
    assert {"image/png", "image/jpeg"} & data.keys()
    assert 'alt="Still of a widget. Filter explorer' in data["text/html"]


def test_resizing_keeps_a_preset_and_centres_a_kernel_of_ones_own():
    explorer = KernelExplorer(kernel="blur")
    explorer.controls()["size"].on_change(5)
    assert torch.equal(explorer.kernel, torch.full((5, 5), 1 / 25))
    explorer.kernel = own = torch.arange(9.0).view(3, 3)
    explorer.controls()["size"].on_change(7)
    assert torch.equal(explorer.kernel, F.pad(own, [2] * 4))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kernel": [[1, 2]]}, "must be a square"),
        ({"kernel": [[float("nan")]]}, "must be a number"),
        ({"kernel": "sobel"}, "no preset"),
        ({"image": torch.zeros(2, 5, 5)}, "needs the shape"),
        ({"strides": 2}, "no setting 'strides'"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        KernelExplorer(**settings)


@pytest.mark.parametrize(
    ("function", "verdict"),
    [
        (lambda image, kernel: ..., "returns nothing yet"),
        (lambda image, kernel: image, "the shape (64, 64); torch gives the shape (62, 62)"),
        (lambda image, kernel: image[2:, 2:] * float("nan"), "differs from torch at 3,844"),
        (lambda image, kernel: F.conv2d(image[None], kernel[None, None])[0].double().numpy(), "matches torch"),
    ],
)
def test_a_learners_function_gets_a_verdict(function, verdict):
    explorer = KernelExplorer(function=function)
    assert verdict in explorer.views["verdict"].text
    assert "stride" not in explorer.controls()
