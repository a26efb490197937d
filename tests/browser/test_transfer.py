import numpy as np
import pytest

PHOTOS = """
from convbook import extract_features, load_photos
from convbook.widgets.augmentation import AugmentationExplorer
from convbook.widgets.neighbours import FeatureExplorer
import torch
cutouts = load_photos()
paths, labels = cutouts.paths[::8], cutouts.labels[::8]
"""


def distances(lab):
    return lab.python("list(explorer.views['distances'].values.values())")


def test_feature_explorer_shows_the_true_neighbours_in_each_space(lab):
    widget = lab.widget(
        PHOTOS
        + "z = extract_features(paths)\n"
        + "explorer = FeatureExplorer(paths, labels, {'body': z, 'reversed': z.flip(0)})\nexplorer"
    )
    widget.slide("Photo", 12)
    assert f"Photo 12: {lab.python('labels[12]')}" in widget.text("photo")
    for space, table in {"body": "z", "reversed": "z.flip(0)"}.items():
        widget.choose("Compare by", space)
        similarity = np.array(lab.python(f"torch.cosine_similarity({table}, {table}[12:13])"))
        nearest = similarity.argsort()[-2]
        expected = lab.python(f"__import__('numpy').array(explorer.thumbnail({nearest}))")
        assert np.array_equal(widget.pixels("nearest"), expected)
        assert f"{similarity[nearest]:.2f}" in widget.text("nearest")

    # The map's last point belongs to the last class, and so is the last photo.
    widget.view("map").locator(".cb-pickable").last.click()
    widget.settle()
    assert widget.control("Photo").input_value() == str(lab.python("len(paths) - 1"))
    widget.control("Photo").press("Home")
    widget.settle()
    assert "Photo 0:" in widget.text("photo") and not widget.problem


def test_feature_explorer_samples_a_large_set_and_keeps_class_names_as_text(lab):
    widget = lab.widget(
        PHOTOS
        + "names = [f'<b>{n % 50}</b>' for n in range(600)]\n"
        + "FeatureExplorer(paths * 20, names, {'noise': torch.rand(600, 4)}, photo=599)"
    )
    assert "Photo 599: <b>49</b>" in widget.text("photo")
    assert "others" in widget.text("map") and "Of all 500 photos" in widget.text("summary")


def test_augmentation_explorer_moves_z_further_at_greater_strength(lab):
    widget = lab.widget(PHOTOS + "explorer = AugmentationExplorer(paths, labels)\nexplorer")
    widget.slide("Photo", 20)
    assert lab.python("labels[20]") in widget.text("copies")
    mild, copy = distances(lab)[:4], widget.pixels("copies", 1)
    assert f"{mild[0]:.2f}" in widget.text("distances")
    widget.slide("Strength", 8)
    assert np.mean(distances(lab)[:4]) > np.mean(mild) > 0
    widget.slide("Strength", 2)
    assert np.array_equal(widget.pixels("copies", 1), copy)

    lab.python("[state := torch.get_rng_state()][:0]")
    widget.click("New copies")
    assert not np.array_equal(widget.pixels("copies", 1), copy)
    assert lab.python("torch.equal(state, torch.get_rng_state())") and not widget.problem


def test_augmentation_explorer_runs_the_learners_function(lab):
    start = PHOTOS + "explorer = AugmentationExplorer(paths, labels, function=lambda photo, size, chance, strength: "
    widget = lab.widget(start + "photo if strength < 2 else None)\nexplorer")
    assert distances(lab)[:4] == pytest.approx([0] * 4, abs=1e-4)
    widget.slide("Strength", 8)
    assert widget.problem == "The function must return a PIL image."


def test_time_budget_scales_the_costs(lab):
    widget = lab.widget(
        "from convbook.widgets.time_budget import TimeBudget\n"
        "TimeBudget(extract=0.01, head=0.0001, in_loop=0.011, fine_tune=0.04)"
    )
    widget.slide("Training photos", 3)  # 1,000
    widget.slide("Epochs", 8)  # 100
    widget.slide("Cached views", 1)  # 3
    assert widget.view("times").locator("td").all_inner_texts() == [
        *("mode 1", "18.3 min", "18.3 min"),
        *("mode 2", "20.0 s", "10.0 s"),
        *("cached views", "60.0 s", "30.0 s"),
        *("fine-tuning", "66.7 min", "66.7 min"),
    ]
    assert "55.0 times" in widget.text("summary")
