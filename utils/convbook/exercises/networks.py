"""Exercises on dropout and on stacking layers."""

from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from torch import Generator, Tensor, nn

from convbook.exercises.checker import Case, exercise, whole_numbers


def _draws(generator: Generator) -> Iterator[Case]:
    for p, training in [(0.5, True), (0.75, True), (0.5, False), (0.0, True)]:
        draws = (whole_numbers(generator, 2, 4, high=49) * 2 + 0.5) / 100
        yield {"x": whole_numbers(generator, 2, 4, low=1), "draws": draws, "p": p, "training": training}


@exercise(_draws)
def dropout(x: Tensor, draws: Tensor, p: float, training: bool) -> Tensor:
    return torch.where(draws < p, 0, x / (1 - p)) if training else x


def _stacks(generator: Generator) -> Iterator[Case]:
    for sizes, strides in [
        ([3], [2]),
        ([3, 3], [1, 1]),
        ([3, 3], [2, 2]),
        ([5, 3, 3], [2, 1, 2]),
        ([7, 3, 5], [2, 3, 1]),
    ]:
        yield {"sizes": sizes, "strides": strides}


@exercise(_stacks)
def receptive_field(sizes: list[int], strides: list[int]) -> int:
    seen = torch.ones(1, 1)
    for size, stride in zip(sizes[::-1], strides[::-1], strict=True):
        seen = F.conv_transpose1d(seen, torch.ones(1, 1, size), stride=stride)
    return seen.numel()


def _map_sizes(generator: Generator) -> Iterator[Case]:
    for channels, classes, side in [(2, 3, 2), (3, 2, 1), (4, 5, 3)]:
        yield {"channels": channels, "classes": classes, "maps": whole_numbers(generator, 2, channels, side, side)}


def _with_unit_weights(build: Callable[..., nn.Module], channels: int, classes: int, maps: Tensor) -> Tensor | None:
    head = build(channels, classes)
    if head is None or head is ...:
        return None
    for parameter in head.parameters():
        nn.init.constant_(parameter, float(parameter.ndim > 1))
    return head.eval()(maps)


@exercise(_map_sizes, use=_with_unit_weights)
def max_head(channels: int, classes: int, maps: Tensor) -> Tensor:
    return maps.amax((2, 3)).sum(1, keepdim=True).expand(-1, classes)
