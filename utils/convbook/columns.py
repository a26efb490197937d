"""From listings to a model's inputs: which rows belong together, which columns to use, and how to encode them."""

import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from convbook.listings import photo_prints
from convbook.parsing import EPOCH, as_text, read_value, show_value
from convbook.photos import report
from convbook.splits import group_copies

MAX_CATEGORIES = 100
_IDENTIFIER = re.compile(r"\b(id|uuid|vin|sku|url|link|ref|reference|index|unnamed|plate)\b|^(#|nr|no|number)\.?$")
_ADVERT = re.compile(
    r"((ad|adv|advert|listing|offer|item|car|vehicle|house|property) ?(id|no|nr|number|ref)?|id|vin)\.?"
)
_POSTCODE = re.compile(r"\b(zip|plz|(zip|post|postal) ?code)\b")
_PLAINLY = {
    "number": "Type it with no thousands separator, or with a fourth decimal.",
    "date": "Type it as 2024-12-31.",
}


def _words(name: str) -> str:
    return name.lower().replace("_", " ").replace("-", " ")


def _names_advert(listings: pd.DataFrame, name: str, target: str) -> bool:
    """By its name, or because it has many values and rows that share one nearly always share their price too."""
    prices = listings.groupby(name)[target].agg(["size", "nunique"])
    one_price = prices["nunique"][prices["size"] > 1] == 1
    many = len(prices) >= max(20, listings[target].nunique() / 2)
    return many and (bool(_ADVERT.fullmatch(_words(name))) or (len(one_price) > 0 and one_price.mean() > 0.9))


def listing_groups(listings: pd.DataFrame, target: str = "price", photo: str = "photo") -> np.ndarray:
    """One integer a row, equal for rows that share an advert or a photo, or that repeat each other's values."""
    others = [name for name in listings if name not in (target, photo)]
    described = [name for name in others if not _is_identifier(listings[name])]
    keys = [group_copies(photo_prints(listings[photo])), listings.groupby([target, *described], dropna=False).ngroup()]
    keys += [listings[name] for name in others if _names_advert(listings, name, target)]
    rows, leaders = np.arange(len(listings)), []
    for key in keys:
        codes = pd.factorize(np.asarray(key))[0]
        _, first, place = np.unique(codes, return_index=True, return_inverse=True)
        leaders.append(np.where(codes < 0, rows, first[place]))  # An empty cell ties its row to no other.
    links = (np.tile(rows, len(keys)), np.concatenate(leaders))
    return connected_components(coo_array((np.ones(len(links[0])), links), (len(rows),) * 2), directed=False)[1]


def _is_identifier(values: pd.Series) -> bool:
    name, known = _words(str(values.name)), values.dropna()
    if _IDENTIFIER.search(name):
        return True
    if len(known) < 20 or known.nunique() < 0.9 * len(known):
        return bool(_ADVERT.fullmatch(name)) and known.nunique() >= 20
    if pd.api.types.is_numeric_dtype(known):
        return bool(_ADVERT.fullmatch(name) or known.sort_values().diff().median() == 1 and known.is_unique)
    return not pd.api.types.is_datetime64_any_dtype(known)


def choose_columns(listings: pd.DataFrame, target: str = "price", photo: str = "photo") -> list[str]:
    """The columns that a model may learn from. Prints the others, and why."""
    reasons = {}
    for name in listings.columns.drop([target, photo]):
        is_text = listings[name].dtype.kind == "O"
        if _is_identifier(listings[name]) or (is_text and _names_advert(listings, name, target)):
            reasons[name] = "it names a row and doesn't describe it"
        elif re.search(rf"\b{re.escape(_words(target))}\b", _words(name)):
            reasons[name] = f"it may be worked out from the {target}"
        elif listings[name].nunique(dropna=False) < 2:
            reasons[name] = "it is the same in every row"
    report("Set aside {}", "column", [f"{name}: {reason}" for name, reason in reasons.items()])
    return [name for name in listings.columns.drop([target, photo]) if name not in reasons]


@dataclass
class Column:
    """How one column becomes inputs. A "number" or "date" is kept within `low` to `high` and standardised, with a
    flag for empty cells if training had any. A "category" has one input for each of `categories`."""

    name: str
    kind: str
    categories: list[str] = field(default_factory=list)
    unit: str = ""
    convention: str = ""
    low: float = 0
    high: float = 0
    mean: float = 0
    spread: float = 1
    flag_empty: bool = False

    def read(self, value: Any) -> float:
        """A value from a DataFrame, or as someone typed it, as a number. NaN if it is empty."""
        if (text := as_text(value)) is None:
            return math.nan
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        reading = read_value(float(value) if is_number else text)
        if not reading or reading.kind != self.kind:
            raise ValueError(f"{self.name}: {text!r} is not a {self.kind}.")
        if self.unit and reading.unit not in ("", self.unit):
            raise ValueError(
                f"{self.name}: {text!r} is in {reading.unit}, but the model learned from {self.unit}. Convert it."
            )
        # Whoever types may not share the table's convention, so its reading must also be the plausible one.
        plausible = [way for way, meaning in reading.meanings.items() if self.low <= meaning <= self.high]
        if reading.ambiguous and self.convention not in (plausible or reading.meanings):
            raise ValueError(f"{self.name}: {text!r} could mean {reading.either()}. {_PLAINLY[self.kind]}")
        return reading.meanings.get(self.convention, next(iter(reading.meanings.values())))

    def caution(self, value: Any) -> str:
        """How the value is treated, if not simply as it stands."""
        if as_text(value) is None:
            return "empty, so the model does without it"
        if self.kind == "category":
            return "rare or unseen in training, so the model does without it" * (self.place(value) < 0)
        nearest = float(np.clip(number := self.read(value), self.low, self.high))
        return f"beyond the usual range, so taken as {show_value(nearest, self.kind)}" * (nearest != number)

    def place(self, value: Any) -> int:
        """A category's number, whatever its letter case. -1 if training did not have it."""
        known, text = [category.casefold() for category in self.categories], (as_text(value) or "").casefold()
        return known.index(text) if text in known else -1

    def encode(self, values: pd.Series) -> np.ndarray:
        codes, distinct = pd.factorize(values.astype(object), use_na_sentinel=False)
        if self.kind == "category":
            return np.array([self.place(value) for value in distinct])[codes, None] == np.arange(len(self.categories))
        read = np.array([self.read(value) for value in distinct])[codes, None]
        scaled = np.nan_to_num((read.clip(self.low, self.high) - self.mean) / self.spread)
        return np.hstack([scaled, np.isnan(read)]) if self.flag_empty else scaled


def fit_columns(training: pd.DataFrame, names: Sequence[str]) -> list[Column]:
    """Learn each named column's scale or categories. Give it the training rows alone."""
    columns = []
    for name in names:
        if name not in training:
            raise ValueError(f"There is no column {name!r}. The columns are: {', '.join(training)}.")
        values, is_date = training[name], pd.api.types.is_datetime64_any_dtype(training[name])
        if is_date or (pd.api.types.is_numeric_dtype(values) and not _POSTCODE.search(_words(name))):
            known = ((values - EPOCH).dt.days if is_date else values).dropna().astype(float)
            if known.empty:
                continue
            # A few mistyped values must not squash all the others together.
            low, high = float(known.quantile(0.005, "lower")), float(known.quantile(0.995, "higher"))
            known = known.clip(low, high)
            unit, convention = training.attrs.get("notation", {}).get(name, ("", ""))
            mean, spread = float(known.mean()), float(known.std(ddof=0) if high > low else 1)
            kind, gaps = "date" if is_date else "number", len(known) < len(values)
            columns.append(Column(name, kind, [], unit, convention, low, high, mean, spread, gaps))
        else:
            texts = pd.Series([text for value in values if (text := as_text(value))], dtype=object)
            found = texts.groupby(texts.map(str.casefold)).agg(["first", "size"])
            common = found[found["size"] > 1].sort_values("size", ascending=False, kind="stable")
            columns.append(Column(name, "category", list(common["first"][:MAX_CATEGORIES])))
    return columns


def encode(columns: Sequence[Column], rows: pd.DataFrame) -> torch.Tensor:
    """The rows as a float tensor. An empty cell counts as average, and an unknown category as none of the known."""
    inputs = np.hstack([np.zeros((len(rows), 0)), *(column.encode(rows[column.name]) for column in columns)])
    # A model needs at least one input, even from a table with nothing but prices and photos.
    return torch.from_numpy(inputs).float() if inputs.shape[1] else torch.zeros(len(rows), 1)
