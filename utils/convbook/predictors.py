"""Trained models together with their preprocessing, so that they can take a raw photo or a typed row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from convbook.bodies import DEFAULT_BODY
from convbook.columns import Column, encode
from convbook.features import extract_features
from convbook.images import ImageSource
from convbook.tables import tidy


class Standardise(nn.Module):
    """A layer that centres each feature, and divides all by one number, as learned from the training features."""

    mean: Tensor
    spread: Tensor

    def __init__(self, training: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", training.mean(0))
        self.register_buffer("spread", (training - self.mean).square().mean().sqrt().clamp(min=1e-6))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread


class Trees(nn.Module):
    """A fitted scikit-learn GradientBoostingRegressor as a layer, which can be saved without pickle."""

    feature: Tensor
    threshold: Tensor
    left: Tensor
    right: Tensor
    value: Tensor

    def __init__(self, fitted: Any) -> None:
        super().__init__()
        trees = [estimator.tree_ for estimator in fitted.estimators_[:, 0]]
        start = 0 if fitted.init_ == "zero" else fitted.init_.constant_.item()
        # One row a tree and one column a node. Each tree carries its share of the starting guess.
        parts = {
            "feature": [tree.feature.clip(0) for tree in trees],
            "threshold": [tree.threshold for tree in trees],
            "left": [tree.children_left for tree in trees],
            "right": [tree.children_right for tree in trees],
            "value": [start / len(trees) + fitted.learning_rate * tree.value.ravel() for tree in trees],
        }
        for name, rows in parts.items():
            self.register_buffer(name, nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([self._walk(rows) for rows in inputs.split(2000)]).float()

    def _walk(self, inputs: Tensor) -> Tensor:
        tree, node = torch.arange(len(self.value)), torch.zeros(len(inputs), len(self.value), dtype=torch.long)
        # A child comes after its parent, and a leaf's children are -1.
        while (inner := self.left[tree, node].minimum(self.right[tree, node]) > node).any():
            goes_left = inputs.gather(1, self.feature[tree, node]) <= self.threshold[tree, node]
            node = torch.where(inner, torch.where(goes_left, self.left[tree, node], self.right[tree, node]), node)
        return self.value[tree, node].sum(1, keepdim=True)


@dataclass(repr=False, eq=False)
class PhotoClassifier:
    """`head` turns the features of `body`, at `size`, into one score for each of `classes`."""

    head: nn.Module
    classes: list[str]
    body: str = DEFAULT_BODY
    size: int = 160

    def __repr__(self) -> str:
        return f"A classifier on {self.body} for: {', '.join(self.classes)}"

    def predict(self, photo: ImageSource) -> dict[str, float]:
        """Each class's probability, likeliest first."""
        scores = _run(self.head, extract_features([photo], self.body, self.size, cache=False))[0]
        return dict(sorted(zip(self.classes, scores.softmax(0).tolist(), strict=True), key=lambda pair: -pair[1]))


@dataclass(repr=False, eq=False)
class PriceModel:
    """log(price) = centre + spread * (table_branch(encoded columns) + photo_branch(features)). Either may be None."""

    table_branch: nn.Module | None
    photo_branch: nn.Module | None
    columns: list[Column]
    centre: float
    spread: float
    target: str = "price"
    photo: str = "photo"
    body: str = DEFAULT_BODY
    size: int = 160

    def __post_init__(self) -> None:
        self.columns = [] if self.table_branch is None else list(self.columns)
        self.centre, self.spread = float(self.centre), float(self.spread)

    def __repr__(self) -> str:
        inputs = [column.name for column in self.columns] + [self.photo] * (self.photo_branch is not None)
        return f"A model of {self.target} from: {', '.join(inputs)}"

    def predict(self, row: Mapping[str, Any] | pd.Series) -> float:
        """The price for one row, whose values may be as typed ("12 500 km"). Prints any that it could not use fully."""
        given = {tidy(name).lower(): value for name, value in row.items()}
        needed = [column.name for column in self.columns] + [self.photo] * (self.photo_branch is not None)
        if absent := [name for name in needed if tidy(name).lower() not in given]:
            raise ValueError(f"The row lacks {', '.join(absent)}. Give None for a value that you don't know.")
        values = {name: given[tidy(name).lower()] for name in needed}
        for column in self.columns:
            if caution := column.caution(values[column.name]):
                print(f"{column.name}: {caution}")
        return self.price(values, self.photo_effect(values.get(self.photo)))

    def photo_effect(self, photo: ImageSource | None) -> float:
        """The photo branch's output."""
        if self.photo_branch is None:
            return 0.0
        if photo is None:
            raise ValueError("This model needs a photo.")
        return _run(self.photo_branch, extract_features([photo], self.body, self.size, cache=False)).item()

    def price(self, values: Mapping[str, Any], photo_effect: float) -> float:
        """The price, given the photo branch's output, which need not be computed again when only a value changes."""
        inputs = encode(self.columns, pd.DataFrame([values], dtype=object))
        table_effect = 0.0 if self.table_branch is None else _run(self.table_branch, inputs).item()
        return float(np.exp(self.centre + self.spread * (table_effect + photo_effect)))


@torch.no_grad()
def _run(layers: nn.Module, inputs: Tensor) -> Tensor:
    return layers.cpu().eval()(inputs)
