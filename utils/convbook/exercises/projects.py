"""Exercises on judging a model of one's own data."""

from collections.abc import Iterator

import torch
from torch import Generator, Tensor

from convbook.exercises.checker import Case, exercise, whole_numbers


def _splits(generator: Generator) -> Iterator[Case]:
    yield {"train_groups": [0, 0, 1, 2], "test_groups": [2, 2, 3, 4, 5]}
    for rows in (6, 12, 30):
        train, test = torch.randint(rows, (2, rows), generator=generator).tolist()
        yield {"train_groups": train, "test_groups": test[: rows // 2]}


@exercise(_splits)
def leaked_share(train_groups: list[int], test_groups: list[int]) -> float:
    return sum(group in train_groups for group in test_groups) / len(test_groups)


def _confusions(generator: Generator) -> Iterator[Case]:
    for classes in (2, 3, 5):
        yield {"confusion": whole_numbers(generator, classes, classes, low=1)}


@exercise(_confusions)
def recall_of_each(confusion: Tensor) -> Tensor:
    return confusion.diag() / confusion.sum(1)


def _prices(generator: Generator) -> Iterator[Case]:
    yield {"predicted": torch.tensor([109.0, 91, 111, 200]), "actual": torch.full((4,), 100.0), "margin": 0.1}
    for margin in (0.05, 0.3):
        predicted, actual = 100 + 100 * torch.rand(2, 40, generator=generator)
        yield {"predicted": predicted, "actual": actual, "margin": margin}


@exercise(_prices)
def share_within(predicted: Tensor, actual: Tensor, margin: float) -> Tensor:
    return ((predicted / actual - 1).abs() <= margin).float().mean()
