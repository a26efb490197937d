import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torchvision import transforms

from convbook.crops import augment, centre_crop

quick = settings(derandomize=True, deadline=None, max_examples=60)


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8))


@quick
@given(st.integers(40, 300), st.integers(40, 300), st.integers(32, 100))
def test_the_centre_crop_is_torchvisions(width, height, size):
    photo = noise(width, height)
    assert centre_crop(photo, size).tobytes() == transforms.CenterCrop(size)(transforms.Resize(size)(photo)).tobytes()


def test_a_long_strip_gives_its_middle():
    strip = Image.new("RGB", (60_000, 2))
    strip.paste("red", (29_000, 0, 31_000, 2))
    assert centre_crop(strip, 160).getcolors() == [(160 * 160, (255, 0, 0))]


@quick
@given(st.integers(1, 300), st.integers(1, 300), st.integers(32, 100), st.floats(0, 4), st.integers(0, 1000))
def test_a_view_is_square_with_no_empty_corners(width, height, size, strength, seed):
    view = augment(Image.new("RGB", (width, height), "grey"), size, random.Random(seed), strength)
    assert view.size == (size, size)
    assert len(view.getcolors()) == 1


def test_at_no_strength_a_view_is_the_photo_or_its_mirror_image():
    photo = noise(64, 64)
    views = {augment(photo, 64, random.Random(seed), 0).tobytes() for seed in range(20)}
    assert views == {photo.tobytes(), photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT).tobytes()}
