"""Try a trained model on a new photo, or on a row that is typed in."""

import copy
import functools
import math
from collections.abc import Mapping
from typing import Any

from PIL import Image

from convbook.columns import Column
from convbook.crops import load_crop
from convbook.images import ImageSource
from convbook.parsing import as_text, show_value
from convbook.predictors import PhotoClassifier, PriceModel
from convbook.widgets.controls import Control, Field, Upload
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Bars, Table, Text
from convbook.widgets.views import Picture, View


class TryClassifier(Panel):
    title = "A photo, and the probability that the model gives to each of the likeliest classes."

    def __init__(self, model: PhotoClassifier, photo: ImageSource = "chelsea") -> None:
        self.model = copy.deepcopy(model)
        self.use_photo(photo)
        super().__init__()

    def use_photo(self, photo: ImageSource) -> None:
        self.crop, self.chances = load_crop(photo, self.model.size), self.model.predict(photo)

    def controls(self) -> dict[str, Control]:
        return {"use_photo": Upload("Your photo")}

    def draw(self) -> dict[str, View]:
        best, chance = next(iter(self.chances.items()))
        return {
            "photo": Picture(self.crop, "What the model sees"),
            "chances": Bars(dict(list(self.chances.items())[:8]), "Likeliest classes", "{:.0%}", 1, best, width=420),
            "answer": Text(f"The model says {best}, with probability {chance:.0%}."),
        }


class TryPriceModel(Panel):
    title = "A listing that you can edit, how the model reads each value, and the price that it predicts."

    def __init__(self, model: PriceModel, row: Mapping[str, Any] | None = None) -> None:
        self.model, given = copy.deepcopy(model), {} if row is None else dict(row)
        self.typed = {column.name: _as_typed(column, given.get(column.name)) for column in model.columns}
        self.crop: Image.Image | None = None
        self.effect = 0.0
        if model.photo_branch is not None and given.get(model.photo) is not None:
            self.use_photo(given[model.photo])
        super().__init__()

    def use_photo(self, photo: ImageSource) -> None:
        self.crop, self.effect = load_crop(photo, self.model.size), self.model.photo_effect(photo)

    def controls(self) -> dict[str, Control]:
        fields: dict[str, Control] = {
            f"column {name}": Field(name, value=text, on_change=functools.partial(self.typed.__setitem__, name))
            for name, text in self.typed.items()
        }
        return fields if self.model.photo_branch is None else fields | {"use_photo": Upload("Your photo")}

    def draw(self) -> dict[str, View]:
        model = self.model
        if model.photo_branch is not None and self.crop is None:
            return {"answer": Text("Choose a photo.")}
        price = model.price(self.typed, self.effect)
        answer = f"Predicted {model.target}: {price:,.{0 if price >= 100 else 2}f}."
        if self.crop is None:
            answer += " This model uses no photo."
        views: dict[str, View] = {"answer": Text(answer)}
        if self.crop is not None:
            views["photo"] = Picture(self.crop, "What the model sees")
        rows = [
            [column.name, _as_read(column, text), column.caution(text)]
            for column, text in zip(model.columns, self.typed.values(), strict=True)
        ]
        return views | {"read": Table(["Column", "Read as", "Note"], rows, width=490)} if rows else views


def _as_read(column: Column, value: Any) -> str:
    if column.kind == "category" or math.isnan(number := column.read(value)):
        return as_text(value) or ""
    return f"{show_value(number, column.kind)} {column.unit}".strip()


def _as_typed(column: Column, value: Any) -> str:
    """Text that reads back as the value: 1.125 gains a zero, so as not to look like a thousand."""
    number, gap, unit = _as_read(column, value).partition(" ")
    return number + "0" * (column.kind == "number" and number[-4:-3] == ".") + gap + unit
