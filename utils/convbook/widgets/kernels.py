"""The kernels that a learner edits, and the classic ones to start from."""

import math
from functools import cache
from typing import Any

import torch

LARGEST_KERNEL = 9


def checked_kernel(weights: Any) -> torch.Tensor:
    kernel = torch.as_tensor(weights, dtype=torch.float32).detach().cpu().clone()
    if kernel.ndim != 2 or kernel.shape[0] != kernel.shape[1] or not 1 <= len(kernel) <= LARGEST_KERNEL:
        raise ValueError(f"The kernel must be a square of side 1 to {LARGEST_KERNEL}, not {tuple(kernel.shape)}.")
    if not kernel.abs().max() <= 1e6:
        raise ValueError("Each weight must be a number between -1,000,000 and 1,000,000.")
    return kernel


def with_weight(kernel: torch.Tensor, row: int, column: int, weight: float) -> torch.Tensor:
    changed = kernel.to(torch.float64, copy=True)  # Wide enough for any typed number, which is checked later.
    changed[row, column] = weight
    return changed


@cache
def preset_kernels(size: int) -> dict[str, torch.Tensor]:
    reach = size // 2
    steps = torch.arange(size) - reach
    down, across = torch.meshgrid(steps, steps, indexing="ij")
    centre = ((down == 0) & (across == 0)).float()
    arms = ((down == 0) ^ (across == 0)).float()
    bell = torch.tensor([math.comb(size - 1, n) for n in range(size)]) / 2 ** (size - 1)
    return {
        "horizontal edges": down.sign().float(),
        "vertical edges": across.sign().float(),
        "diagonal edges": (down + across).sign().float(),
        "outline": size**2 * centre - 1,
        "blur": torch.full((size, size), 1 / size**2),
        "Gaussian blur": bell.outer(bell),
        "sharpen": 5 * centre - arms / max(reach, 1),
        "identity": centre,
    }
