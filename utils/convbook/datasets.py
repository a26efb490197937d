"""The small bundled data sets. data/README.md gives their sources and licences."""

import numpy as np
import pandas as pd
import torch
from PIL import Image

from convbook.folders import DATA
from convbook.images import load_image

CLOTHES = ("T-shirt", "trousers", "pullover", "dress", "coat", "sandal", "shirt", "trainer", "bag", "ankle boot")


def load_digits() -> tuple[torch.Tensor, torch.Tensor]:
    """5,000 MNIST digits in a fixed shuffled order: images (5000 x 1 x 28 x 28, from 0 to 1) and labels."""
    return _load_small_images("digits.npz")


def load_clothes() -> tuple[torch.Tensor, torch.Tensor]:
    """5,000 Fashion-MNIST pictures, shaped like the digits. CLOTHES names the labels."""
    return _load_small_images("clothes.npz")


def _load_small_images(name: str) -> tuple[torch.Tensor, torch.Tensor]:
    with np.load(DATA / name) as arrays:
        return torch.from_numpy(arrays["images"])[:, None] / 255, torch.from_numpy(arrays["labels"]).long()


def load_cars() -> pd.DataFrame:
    """1,436 real used Toyota Corollas, one a row, with `price` in euros and `age` in months."""
    return pd.read_csv(DATA / "cars.csv")


def load_bears() -> list[Image.Image]:
    """Photos of real bears, cut out on a transparent background (RGBA)."""
    return [Image.open(path).convert("RGBA") for path in sorted((DATA / "bears").glob("*.png"))]


def load_landscapes() -> list[Image.Image]:
    """Outdoor scenes with no bear in them, 900 pixels wide."""
    return [load_image(path) for path in sorted((DATA / "landscapes").glob("*.jpg"))]
