import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from convbook.datasets import load_digits
from convbook.folders import DATA
from convbook.images import load_image
from convbook.splits import PARTS, fingerprints, group_copies, split

ORIGINALS = sorted(DATA.glob("cutouts/*/*.webp")) + sorted(DATA.glob("landscapes/*")) + sorted(DATA.glob("photos/*"))


def photo_groups(paths):
    return group_copies(fingerprints(paths))


@pytest.mark.parametrize(("scale", "quality"), [(1, 30), (0.5, 70), (0.71, 50), (1.7, 80)])
def test_copies_are_joined_and_nothing_else(tmp_path, scale, quality):
    copies = [tmp_path / f"{number}.jpg" for number in range(len(ORIGINALS))]
    for original, copy in zip(ORIGINALS, copies, strict=True):
        image = load_image(original)
        image.resize((int(image.width * scale), int(image.height * scale))).save(copy, quality=quality)
    assert photo_groups(ORIGINALS + copies).tolist() == list(range(len(ORIGINALS))) * 2


def test_look_alikes_stay_apart(tmp_path):
    images, labels = load_digits()
    ones = [Image.fromarray((image[0] * 255).byte().numpy()) for image in images[labels == 1]]
    dark = [load_image(path).point(lambda value: value // 6) for path in DATA.glob("cutouts/coin/*")]
    plain = [Image.new("RGB", (9, 9), colour) for colour in ("red", "green", "black", "white")]
    for number, image in enumerate(ones + dark + plain):
        image.save(tmp_path / f"{number}.png")
    assert len(set(photo_groups(tmp_path.iterdir()))) == len(ones + dark + plain)


def test_a_broken_photo_is_named(tmp_path):
    (tmp_path / "empty.jpg").touch()
    assert "empty.jpg" in str(fingerprints([ORIGINALS[0], tmp_path / "empty.jpg"])[1])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc"), st.sampled_from(PARTS))), st.booleans())
def test_each_row_is_used_once_and_no_group_is_divided(rows, keep_parts):
    groups, labels, parts = map(np.array, zip(*rows, *[(100 + i, "a", "train") for i in range(3)], strict=True))
    sides = split(groups, labels, parts if keep_parts else None)
    assert sorted(np.concatenate(sides)) == list(range(len(groups)))
    assert sum(len(set(groups[side])) for side in sides) == len(set(groups))
    assert all(len(side) for side in sides)
    if keep_parts:
        assert set(groups[parts == "train"]) >= set(groups[sides[0]])


def test_every_class_gets_its_share():
    labels = np.repeat(["big", "small", "tiny"], [100, 10, 3])
    counts = [np.unique(labels[side], return_counts=True)[1].tolist() for side in split(range(113), labels)]
    assert counts == [[60, 6, 1], [20, 2, 1], [20, 2, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_one_huge_group_does_not_upset_the_shares(seed):
    assert [len(side) for side in split([0] * 50 + list(range(1, 51)), seed=seed)] == [60, 20, 20]


def test_the_seed_decides():
    assert split(range(50))[2].tolist() == split(range(50))[2].tolist() != split(range(50), seed=1)[2].tolist()


def test_existing_parts_are_kept_and_a_missing_one_comes_from_training():
    groups = [*range(14), 0]  # The last validation photo is a copy of the first training photo.
    train, valid, test = split(groups, parts=["train"] * 10 + ["valid"] * 5)
    assert valid.tolist() == [10, 11, 12, 13]
    assert sorted([*train, *test]) == [*range(10), 14]
    assert len(test) == 2


def test_a_part_can_be_switched_off():
    assert [len(side) for side in split(range(10), test=0)] == [8, 2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "too few"), ({"valid": 0.9}, "less than 1"), ({"labels": [1]}, "each row"), ({"parts": [1, 2]}, "one of")],
)
def test_impossible_requests(options, message):
    with pytest.raises(ValueError, match=message):
        split([0, 1], **options)
