"""Exercises on a convolution as a matrix and as unfolded patches."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from convbook.exercises.checker import Case, exercise, whole_numbers


def _signals(generator: Generator) -> Iterator[Case]:
    for k, n in [(2, 4), (3, 5), (3, 9)]:
        yield {"kernel": torch.randperm(9, generator=generator)[:k].float() + 1, "n": n}


@exercise(_signals)
def matrix_1d(kernel: Tensor, n: int) -> Tensor:
    return F.conv1d(torch.eye(n)[:, None], kernel[None, None])[:, 0].T


def _layers(generator: Generator) -> Iterator[Case]:
    for channels, kernels, height, width, k in [(1, 2, 3, 3, 2), (2, 3, 3, 4, 2), (3, 4, 7, 5, 3)]:
        image = whole_numbers(generator, channels, height, width, high=4)
        yield {"image": image, "kernels": whole_numbers(generator, kernels, channels, k, k, low=-1, high=2)}


@exercise(_layers)
def layer_by_unfold(image: Tensor, kernels: Tensor) -> Tensor:
    return F.conv2d(image, kernels)


def _stamps(generator: Generator) -> Iterator[Case]:
    for height, width, k, stride in [(2, 2, 2, 2), (2, 2, 2, 1), (2, 3, 3, 2)]:
        values, kernel = whole_numbers(generator, height, width, low=1, high=4), whole_numbers(generator, k, k, high=3)
        yield {"values": values, "kernel": kernel, "stride": stride}


@exercise(_stamps)
def stamp(values: Tensor, kernel: Tensor, stride: int) -> Tensor:
    return F.conv_transpose2d(values[None], kernel[None, None], stride=stride)[0]
