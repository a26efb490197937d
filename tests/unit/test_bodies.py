import os
import subprocess
import sys
from unittest import mock

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from convbook.bodies import DEFAULT_BODY, FrozenBody, device, load_body, normaliser, weights_file


@pytest.fixture
def supplied(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVBOOK_CACHE", str(tmp_path))
    (tmp_path / "weights").mkdir()
    return tmp_path / "weights"


def photos(size=64):
    return torch.rand(2, 3, size, size, generator=torch.Generator().manual_seed(1))


def batch_norms(module):
    return [layer for layer in module.modules() if isinstance(layer, nn.BatchNorm2d)]


def assert_same_output(frozen, body, size=64):
    with torch.no_grad():
        expected = body(normaliser(body)(photos(size)))
    torch.testing.assert_close(frozen.cpu()(photos(size)), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "width"),
    [
        (DEFAULT_BODY, 512),
        ("mobilenetv3_small_100.lamb_in1k", 1024),
        ("efficientnet_b0.ra_in1k", 1280),
        ("vgg16.tv_in1k", 4096),
    ],
)
def test_a_frozen_body_has_no_batch_norm_left_and_gives_the_same_output(name, width):
    frozen = FrozenBody(name, 64)
    assert frozen.width == width
    assert not batch_norms(frozen)
    assert_same_output(frozen, load_body(name))


def test_a_transformer_is_fitted_to_the_size_and_keeps_its_own_normalisation(supplied):
    save_file(load_body("test_vit", False, classifier=True).state_dict(), supplied / "test_vit.safetensors")
    body = load_body("test_vit", size=96)
    assert tuple(normaliser(body).mean) == (0.5, 0.5, 0.5)
    assert_same_output(FrozenBody("test_vit", 96), body, 96)


def test_layers_that_run_in_another_order_than_they_are_listed_are_not_merged():
    class NormFirst(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.norm = nn.Conv2d(3, 3, 3), nn.BatchNorm2d(3)
            self.norm.running_mean += torch.tensor([1.0, 2, 3])

        def forward(self, x):
            return self.conv(self.norm(x)).mean((2, 3))

    body = NormFirst().eval()
    assert_same_output(FrozenBody(body, 64), body)


def test_freezing_leaves_the_original_alone():
    body = load_body().train()
    frozen = FrozenBody(body, 64).train()
    assert not any(layer.training for layer in frozen.modules())
    assert body.training and len(batch_norms(body)) == 20
    assert all(weight.requires_grad for weight in body.parameters())


def test_the_classifier_is_kept_on_request():
    assert load_body(classifier=True)(photos()).shape == (2, 1000)


def test_weights_on_this_computer_need_no_network():
    expected = weights_file(DEFAULT_BODY)
    with mock.patch("huggingface_hub.hf_hub_download", side_effect=AssertionError):
        assert weights_file(DEFAULT_BODY) == expected
        assert load_body()(photos()).shape == (2, 512)


def test_with_no_network_one_message_says_what_to_do_and_doing_it_works(tmp_path):
    script = f"""
import shutil
from pathlib import Path
from convbook.features import extract_features
try:
    extract_features(["chelsea"])
except OSError as error:
    print(error)
    shutil.copy({str(weights_file(DEFAULT_BODY))!r}, str(error).split("save it as ")[1])
print(tuple(extract_features(["chelsea"]).shape))
"""
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "CONVBOOK_CACHE": str(tmp_path / "new")}
    run = subprocess.run([sys.executable, "-c", script], env=os.environ | offline, capture_output=True, text=True)
    assert run.stderr == ""
    message, shape = run.stdout.splitlines()
    assert f"timm/{DEFAULT_BODY}/resolve/main/model.safetensors" in message
    assert shape == "(1, 512)"


def test_damaged_weights_are_named(supplied):
    (supplied / f"{DEFAULT_BODY}.safetensors").write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(OSError, match="damaged.*Delete .*resnet18.tv_in1k.safetensors"):
        load_body()


def test_the_weights_of_another_body_are_refused(supplied):
    save_file({"conv1.weight": torch.zeros(64, 3, 7, 7)}, supplied / f"{DEFAULT_BODY}.safetensors")
    with pytest.raises(OSError, match="belong to another body"):
        load_body()


@pytest.mark.parametrize("name", ["resnet19", "resnet18.nonsense", "my body", "", "../resnet18"])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(ValueError, match="timm has no body called"):
        load_body(name)


def test_a_body_without_published_weights_is_refused_rather_than_left_random():
    with pytest.raises(ValueError, match="no pretrained weights"):
        load_body("mobilenetv3_large_075")


@pytest.mark.parametrize(("cuda", "mps", "expected"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_the_fastest_device_is_chosen(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert device().type == expected
