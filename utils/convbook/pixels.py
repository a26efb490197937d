"""How numbers become colours, the same way in plots and widgets."""

from functools import cache
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import torch
from PIL import Image

Scale = Literal["grey", "signed", "heat"]

# All three stay readable with any common colour blindness.
COLOUR_MAPS = {"grey": "gray", "signed": "RdBu_r", "heat": "viridis"}


def as_array(image: Any) -> np.ndarray:
    """A picture in any usual form, as float32 H x W or H x W x 3. PIL images and uint8 colours end up in 0..1."""
    if isinstance(image, Image.Image):
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return np.asarray(image if image.mode == "L" else image.convert("RGB"), np.float32) / 255
    array = image.detach().cpu().numpy() if isinstance(image, torch.Tensor) else np.asarray(image)
    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    if array.ndim == 3 and len(array) == 3:
        array = array.transpose(1, 2, 0)
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] == 3)):
        raise ValueError(f"A picture needs the shape H x W or 3 x H x W, not {tuple(np.shape(image))}.")
    is_colour_bytes = array.ndim == 3 and array.dtype == np.uint8
    return array / np.float32(255) if is_colour_bytes else array.astype(np.float32, copy=False)


def colour_range(values: np.ndarray, scale: Scale, limit: float | None) -> tuple[float, float]:
    """The values at the two ends of the scale. A signed scale is centred on zero, and the others start there."""
    if limit is None:
        finite = np.isfinite(values)
        limit = 1.0 if scale == "grey" else float(np.abs(values).max(where=finite, initial=0)) or 1.0
    return (-limit if scale == "signed" else 0.0), limit


def to_bytes(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Each value's place between low and high, as 0..255."""
    levels = values * np.float32(255 / (high - low))
    levels += np.float32(0.5 - 255 * low / (high - low))
    with np.errstate(invalid="ignore"):
        return levels.clip(0, 255, out=levels).astype(np.uint8)


@cache
def palette(scale: Scale) -> np.ndarray:
    """The scale's 256 colours, as RGBA bytes."""
    return (mpl.colormaps[COLOUR_MAPS[scale]](np.arange(256)) * 255).round().astype(np.uint8)


def ink_on(colour: np.ndarray) -> str:
    """Black or white, whichever reads better on an RGBA background."""
    return "black" if colour[:3] @ (0.299, 0.587, 0.114) > 128 else "white"


def number_text(value: float) -> str:
    """A number short enough for one cell of a grid."""
    rounded = round(float(value), 2 if abs(value) < 10 else 0) + 0
    return f"{rounded:g}".replace("-", "−")
