"""The square that a body sees of a photo: its centre, or a randomly altered view."""

import math
import random
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageOps

from convbook.images import ImageSource, load_image


def check_size(size: int) -> None:
    """Refuse a size that most bodies would shrink to nothing, or that would fill the memory."""
    if not isinstance(size, int | np.integer) or not 32 <= size <= 1024:
        raise ValueError(f"size must be a whole number of pixels from 32 to 1024, not {size!r}.")


def centre_crop(photo: Image.Image, size: int) -> Image.Image:
    """Exactly what torchvision's Resize(size) and CenterCrop(size) give, for anything short of a long panorama."""
    if max(photo.size) > 8 * min(photo.size):
        return ImageOps.fit(photo, (size, size), Image.Resampling.BILINEAR)  # Resizes only the part that is kept.
    width, height = (int(size * side / min(photo.size)) for side in photo.size)
    left, top = round((width - size) / 2), round((height - size) / 2)
    return photo.resize((width, height), Image.Resampling.BILINEAR).crop((left, top, left + size, top + size))


def augment(photo: Image.Image, size: int, chance: random.Random, strength: float = 1.0) -> Image.Image:
    """A random view: cropped, turned by up to 10 degrees, perhaps mirrored, and with its lighting changed.

    `strength`, from 0 to 4, scales every change but the mirroring.
    """
    side = min(photo.size) * (1 - 0.1 * strength * chance.random())
    left, top = ((length - side) * (0.5 + min(strength, 1) * chance.uniform(-0.5, 0.5)) for length in photo.size)
    angle = math.radians(10 * strength * chance.uniform(-1, 1))
    # Turning a slightly larger square leaves no empty corners in the final one.
    border = math.ceil(size * (math.cos(angle) + abs(math.sin(angle)) - 1) / 2)
    view = photo.resize((size + 2 * border,) * 2, Image.Resampling.BILINEAR, (left, top, left + side, top + side))
    view = ImageOps.crop(view.rotate(math.degrees(angle), Image.Resampling.BILINEAR), border)
    for change in (ImageEnhance.Brightness, ImageEnhance.Contrast):
        view = change(view).enhance(1.2 ** (strength * chance.uniform(-1, 1)))
    return ImageOps.mirror(view) if chance.random() < 0.5 else view


def load_crop(source: ImageSource, size: int, chance: random.Random | None = None) -> Image.Image:
    """Read a photo and return its centre, or a random view if given a generator."""
    # A large JPEG decodes far faster at reduced size. Twice the final size leaves the result all but unchanged.
    photo = load_image(source, at_least=2 * size)
    return augment(photo, size, chance) if chance else centre_crop(photo, size)


def to_batch(crops: Sequence[Image.Image]) -> torch.Tensor:
    """Crops of one size as an N x 3 x H x W tensor in 0..1. It stays channels-last in memory, which is fastest."""
    return torch.from_numpy(np.stack([np.asarray(crop) for crop in crops])).permute(0, 3, 1, 2) / 255
