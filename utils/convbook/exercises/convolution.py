"""Exercises on kernels, strides and channels."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from convbook.exercises.checker import Case, exercise, whole_numbers


def convolve(kernel: Any, image: Tensor, **geometry: Any) -> Tensor:
    return F.conv2d(image[None, None], torch.as_tensor(kernel).float()[None, None], **geometry)[0, 0]


def _images(generator: Generator) -> Iterator[Case]:
    for shape in [(4, 4), (4, 6), (7, 5)]:
        yield {"image": whole_numbers(generator, *shape)}


@exercise(_images, use=lambda kernel, image: convolve(kernel, image, padding=1))
def shift_right(image: Tensor) -> Tensor:
    return F.pad(image, (1, -1))


def _geometries(generator: Generator) -> Iterator[Case]:
    for dilation, stride, padding, k, n in itertools.product([1, 2], [1, 2, 3], [0, 1, 2], [3, 2], [7, 8]):
        yield {"n": n, "k": k, "stride": stride, "padding": padding, "dilation": dilation}


@exercise(_geometries)
def output_size(n: int, k: int, stride: int, padding: int, dilation: int) -> int:
    return len(convolve(torch.ones(k, k), torch.ones(n, n), stride=stride, padding=padding, dilation=dilation))


def _strided(generator: Generator) -> Iterator[Case]:
    for height, width, k, stride, padding in [(3, 3, 2, 1, 0), (4, 4, 2, 2, 0), (3, 3, 3, 1, 1), (6, 9, 3, 2, 2)]:
        image, kernel = whole_numbers(generator, height, width), whole_numbers(generator, k, k, low=-2, high=2)
        yield {"image": image, "kernel": kernel, "stride": stride, "padding": padding}


@exercise(_strided)
def strided_convolve(image: Tensor, kernel: Tensor, stride: int, padding: int) -> Tensor:
    return convolve(kernel, image, stride=stride, padding=padding)


def _channels(generator: Generator) -> Iterator[Case]:
    for channels, side, k in [(2, 3, 2), (3, 4, 3), (5, 6, 3)]:
        image = whole_numbers(generator, channels, side, side, high=4)
        yield {"image": image, "kernels": whole_numbers(generator, channels, k, k, low=-1, high=2)}


@exercise(_channels)
def convolve_channels(image: Tensor, kernels: Tensor) -> Tensor:
    return F.conv2d(image, kernels[None])[0]
