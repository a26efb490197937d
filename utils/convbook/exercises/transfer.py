"""Exercises on feature vectors, frozen bodies and fair comparisons."""

import math
from collections.abc import Iterator

import torch
from torch import Generator, Tensor, nn

from convbook.exercises.checker import Case, exercise, whole_numbers


def _tables(generator: Generator) -> Iterator[Case]:
    yield {"z": torch.tensor([[1.0, 0], [1, 1], [5, 1], [9, 9]]), "row": 0}
    yield {"z": torch.tensor([[0.0, 3], [4, 0], [2, 1], [1, 4]]), "row": 2}
    for row in range(4):
        yield {"z": torch.rand(8, 5, generator=generator), "row": row}


@exercise(_tables)
def nearest_photo(z: Tensor, row: int) -> int:
    similarity = torch.cosine_similarity(z, z[row][None])
    similarity[row] = -2
    return int(similarity.argmax())


def _bodies_in_training(generator: Generator) -> Iterator[Case]:
    for channels in (2, 3):
        body = nn.Sequential(nn.BatchNorm2d(channels), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        yield {"body": body, "photos": whole_numbers(generator, 2, channels, 1, 2)}


def _use_body(answer: object, body: nn.Module, photos: Tensor) -> object:
    z = answer(body, photos)  # type: ignore[operator]
    return "a z that still tracks gradients" if isinstance(z, Tensor) and z.requires_grad else z


@exercise(_bodies_in_training, use=_use_body)
def frozen_features(body: nn.Module, photos: Tensor) -> Tensor:
    return body.eval()(photos).detach()


def _test_sets(generator: Generator) -> Iterator[Case]:
    for accuracy, margin in [(0.5, 0.1), (0.8, 0.05), (0.9, 0.01), (0.99, 0.02)]:
        yield {"accuracy": accuracy, "margin": margin}


@exercise(_test_sets, tolerance=1e-6)
def photos_needed(accuracy: float, margin: float) -> int:
    return math.ceil(1.96**2 * accuracy * (1 - accuracy) / margin**2)


def _views(generator: Generator) -> Iterator[Case]:
    for views, photos, classes in [(2, 1, 2), (3, 2, 3), (4, 5, 4)]:
        yield {"scores": whole_numbers(generator, views, photos, classes, low=-3, high=3)}


@exercise(_views)
def average_views(scores: Tensor) -> Tensor:
    return scores.softmax(2).mean(0)
