"""Exercises on the size of a network, shrinking it, and comparing noisy runs."""

import itertools
from collections.abc import Iterator

import torch
from torch import Generator, Tensor

from convbook.exercises.checker import Case, exercise, whole_numbers


def _widths(generator: Generator) -> Iterator[Case]:
    return ({"widths": widths} for widths in ([3, 1], [2, 3, 1], [196, 128, 10], [5, 4, 4, 2]))


@exercise(_widths, tolerance=0)
def dense_parameters(widths: list[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(widths))


def _weights(generator: Generator) -> Iterator[Case]:
    for rows, columns, keep in [(2, 3, 2), (3, 3, 4), (3, 4, 1), (2, 2, 4)]:
        sizes = 1 + torch.randperm(rows * columns, generator=generator).view(rows, columns).float()
        yield {"weights": sizes * (-1) ** sizes, "keep": keep}


@exercise(_weights)
def prune(weights: Tensor, keep: int) -> Tensor:
    return weights * (weights.abs() >= weights.abs().flatten().topk(keep).values[-1])


def _runs(generator: Generator) -> Iterator[Case]:
    yield {"ours": [5.0, 7.0], "theirs": [6.0, 8.0]}
    for ours, theirs in [(3, 3), (2, 5), (6, 4)]:
        yield {
            "ours": whole_numbers(generator, ours, high=4).tolist(),
            "theirs": whole_numbers(generator, theirs).tolist(),
        }


@exercise(_runs)
def share_of_wins(ours: list[float], theirs: list[float]) -> float:
    return sum(our < their for our in ours for their in theirs) / (len(ours) * len(theirs))
