"""Strokes on a small grey picture."""

import torch

from convbook.widgets.views import Cell


def stroke(shape: torch.Size, start: Cell, end: Cell, radius: float) -> torch.Tensor:
    """The ink, from 0 to 1, that a pen with a soft edge leaves between two pixels."""
    first, last = torch.tensor(start).float(), torch.tensor(end).float()
    pixels = torch.cartesian_prod(torch.arange(shape[0]), torch.arange(shape[1])) - first
    along = last - first
    nearest = (pixels @ along / along.dot(along).clamp(min=1)).clamp(0, 1).outer(along)
    return (radius + 0.5 - (pixels - nearest).norm(dim=1)).clamp(0, 1).view(shape)
