"""Classic hand-made kernels, at any odd size."""

import math
from functools import cache

import torch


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
