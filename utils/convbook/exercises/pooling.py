"""Exercises on pooling."""

from collections.abc import Iterator
from functools import partial

import torch.nn.functional as F
from torch import Generator, Tensor

from convbook.exercises.checker import Case, exercise, whole_numbers
from convbook.exercises.convolution import convolve


def _even_images(generator: Generator) -> Iterator[Case]:
    for shape in [(4, 4), (2, 6), (6, 4)]:
        yield {"image": whole_numbers(generator, *shape, low=-4)}


@exercise(_even_images)
def max_pool(image: Tensor) -> Tensor:
    return F.max_pool2d(image[None], 2)[0]


@exercise(_even_images, use=partial(convolve, stride=2))
def averaging_kernel(image: Tensor) -> Tensor:
    return F.avg_pool2d(image[None], 2)[0]


def _maps(generator: Generator) -> Iterator[Case]:
    for shape in [(1, 2, 2, 2), (2, 3, 2, 4)]:
        yield {"maps": whole_numbers(generator, *shape), "k": 2}
    yield {"maps": whole_numbers(generator, 3, 2, 3, 3), "k": 5}


@exercise(_maps)
def top_k_pool(maps: Tensor, k: int) -> Tensor:
    return maps.flatten(2).sort(descending=True).values[..., :k].mean(2)
