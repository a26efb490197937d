import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor
from torch import nn

from convbook import saving
from convbook.predictors import PhotoClassifier, Trees
from convbook.saving import load_model, save_model

# Untrained layers, written by the first release. Never make them again: they hold later versions to format 1.
STORED = Path(__file__).parents[1] / "stored"
ROW = {"Mileage": "12 500 km", "colour": "red", "registered": "25.03.2019", "photo": "chelsea"}


def stored(kind):
    return STORED / f"format-1-{kind}.safetensors"


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("classifier", "chelsea", {"wall": 0.4993, "café": 0.4682, "cat": 0.0325}),
        ("fused", ROW, 6166.58),
        ("trees", ROW, 10248.05),
    ],
)
def test_format_1_files_predict_as_they_always_did(kind, given, expected, tmp_path):
    model = load_model(stored(kind))
    assert model.predict(given) == pytest.approx(expected, rel=5e-3)
    assert load_model(save_model(model, tmp_path / "again.safetensors")).predict(given) == model.predict(given)


def test_a_new_process_predicts_the_same_without_scikit_learn(tmp_path):
    model = load_model(stored("trees"))
    model.centre = 7.5
    path = save_model(model, tmp_path / "new folder" / "model.safetensors")
    code = (
        "import json, sys; from convbook.saving import load_model; "
        "print(load_model(sys.argv[1]).predict(json.loads(sys.argv[2]))); assert 'sklearn' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, path, json.dumps(ROW)], text=True)
    assert float(printed) == pytest.approx(model.predict(ROW))


def test_unseen_empty_and_extreme_values_predict_and_are_named(capsys):
    model = load_model(stored("fused"))
    odd = model.predict(ROW | {"colour": "Teal", "Mileage": "9e9", "registered": ""})
    printed = capsys.readouterr().out
    assert "colour: rare or unseen" in printed and "taken as 150000" in printed and "registered: empty" in printed
    assert odd == model.predict(ROW | {"colour": None, "Mileage": 150_000, "registered": None})


def test_a_misspelled_column_is_not_taken_for_an_empty_one():
    with pytest.raises(ValueError, match="lacks colour"):
        load_model(stored("trees")).predict({"mileage": 1, "color": "red", "registered": None})


def test_saving_never_replaces_a_different_file(tmp_path):
    first, second = load_model(stored("trees")), load_model(stored("fused"))
    path = save_model(first, tmp_path / "model.safetensors")
    before = path.read_bytes()
    assert save_model(first, path) == path
    with pytest.raises(FileExistsError, match="another name"):
        save_model(second, path)
    assert [save_model(second, path, keep_both=True).name for _ in "12"] == ["model-2.safetensors"] * 2
    assert path.read_bytes() == before


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, stored("trees").stat().st_size - 1), st.integers(1, 255), st.booleans())
def test_a_damaged_file_is_refused_or_predicts_the_same(tmp_path_factory, place, change, cut):
    content, path = bytearray(stored("trees").read_bytes()), tmp_path_factory.getbasetemp() / "hurt.safetensors"
    content[place] ^= change
    path.write_bytes(content[:place] if cut else content)
    try:
        model = load_model(path)
    except ValueError as error:
        assert "is damaged" in str(error) or "has format" in str(error)
    else:
        assert model.predict(ROW) == pytest.approx(10248.05)


def test_other_files_are_refused(tmp_path):
    torch.save({"weight": torch.ones(1)}, tmp_path / "pickle")
    safetensors.torch.save_file({"weight": torch.ones(1)}, tmp_path / "foreign")
    for name in ("pickle", "foreign"):
        with pytest.raises(ValueError, match="not a convbook model"):
            load_model(tmp_path / name)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(saving, "FORMAT_VERSION", 2)
        path = save_model(load_model(stored("trees")), tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match="format 2.*Upgrade"):
        load_model(path)


def test_a_layer_that_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="Cannot save a GELU"):
        save_model(PhotoClassifier(nn.Sequential(nn.Dropout(), nn.GELU()), ["a", "b"]), tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("depth", [1, 6])
def test_trees_agree_with_scikit_learn(depth):
    inputs = np.random.default_rng(depth).normal(size=(300, 4)).astype(np.float32).round(1)
    fitted = GradientBoostingRegressor(n_estimators=20, max_depth=depth).fit(inputs[:99], 5 + inputs[:99].prod(1))
    assert Trees(fitted)(torch.from_numpy(inputs))[:, 0].numpy() == pytest.approx(fitted.predict(inputs), abs=1e-5)
