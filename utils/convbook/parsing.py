"""Turn cells into numbers and dates as people type them, without guessing."""

import contextlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

import pandas as pd

from convbook.tables import Cell, tidy

EPOCH = datetime(1970, 1, 1)
_MISSING = re.compile(r"|-+|[–—?]|n/?a|n\.a\.|nan|null|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
_CURRENCIES = (
    "€ eur euro|$ usd us$ dollar|£ gbp pound|¥ jpy|₹ inr rs|zł pln|kr|chf|sek|nok|dkk|cad|aud|nzd|czk kč|r$ brl|"
    "₺ tl try|₽ rub|₩ krw|aed|zar|idr rp|mxn|sgd|hkd|cny rmb|huf|ron lei"
)
_MEASURES = "km kilometre kilometer|mi mile|l litre liter|cc ccm cm3|hp bhp|ps|kw|kg|lb|m2 sqm qm|ft2 sqft|month|year"
# Each spelling of a well-known unit, and the one that stands for it.
_UNITS = {name: same.split()[0] for same in f"{_CURRENCIES}|{_MEASURES}".split("|") for name in same.split()}
_MONEY = {same.split()[0] for same in _CURRENCIES.split("|")}
_NUMBER = re.compile(
    r"(?P<minus>-)?\+?(?P<before>[a-z]{0,2}[$€£¥₹₩₽₺]|[a-zčł]{2,3}\.?)? ?(?P<minus_inside>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)(?P<exponent>e[-+]?\d{1,2})?(?:[.,][-–]+)?(?P<thousands>k\b)? ?"
    r"(?P<after>[%$€£¥₹₩₽₺]|(?:[^\W\d]|°)(?:[^\W\d]|[ ./$]|100){0,12}[23]?)?(?P<minus_after>-)?"
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,'’ ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)(,\d+)?"),
}
_CLEAR_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%Y-%m", "%m/%Y"]
_NAMED_DATES = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %Y", "%B %Y"]
_ORDERED_DATES = {"day": ["%d/%m/%Y", "%d/%m/%y"], "month": ["%m/%d/%Y", "%m/%d/%y"]}
_FIXES = {
    "number": 'Say which mark is the decimal one with decimal="." or decimal=",", or leave out thousands separators.',
    "date": "Say which comes first with day_first=True or day_first=False, or write dates as 2024-12-31.",
}


class Reading(NamedTuple):
    """What a cell can mean. A number has a value for each decimal mark ("." or ",") that makes sense of it, and a
    date has one, in days since EPOCH, for each thing that can come first ("day" or "month")."""

    kind: str
    unit: str
    meanings: dict[str, float]

    @property
    def ambiguous(self) -> bool:
        return len(set(self.meanings.values())) > 1

    def either(self) -> str:
        return " or ".join(show_value(value, self.kind) for value in self.meanings.values())


def show_value(value: float, kind: str = "number") -> str:
    return f"{EPOCH + timedelta(value):%Y-%m-%d}" if kind == "date" else f"{value:.15g}"


def as_text(cell: object) -> str | None:
    """A cell as a category: None if it is empty, and the same for 206, 206.0 and "206"."""
    text = show_value(cell) if isinstance(cell, float) else "" if pd.isna(cell) else tidy(cell)
    return None if _MISSING.fullmatch(text) else text.lower() if text.lower() in ("true", "false") else text


def read_value(cell: Cell) -> Reading | None:
    """The number or date in a cell, if it holds one."""
    if isinstance(cell, float):
        return Reading("number", "", {".": cell, ",": cell}) if math.isfinite(cell) else None
    text = unicodedata.normalize("NFKC", tidy(cell)).lower().replace("−", "-").removeprefix("'")
    return (_read_number(text) or _read_date(text)) if len(text) <= 40 else None


def _read_number(text: str) -> Reading | None:
    in_brackets = text.startswith("(") and text.endswith(")")
    if not (parts := _NUMBER.fullmatch(text[1:-1] if in_brackets else text)):
        return None
    before, after = (_unit(parts[place] or "") for place in ("before", "after"))
    if before.isalpha() and before not in _MONEY:
        return None
    negative = in_brackets or parts["minus"] or parts["minus_inside"] or parts["minus_after"]
    meanings = {}
    for point, pattern in _DIGITS.items():
        if pattern.fullmatch(parts["digits"]):
            plain = re.sub(rf"[^\d{point}]", "", parts["digits"]).replace(",", ".")
            meanings[point] = float(
                "-" * bool(negative) + plain + (parts["exponent"] or "e3" * bool(parts["thousands"]))
            )
    unit = before if before == after else f"{before} {after}".strip()
    return Reading("number", unit, meanings) if meanings else None


def _unit(text: str) -> str:
    text = re.sub("[. ]", "", text)
    singular = text.removesuffix("s") if len(text) > 2 else text
    return _UNITS.get(singular, singular)


def _read_date(text: str) -> Reading | None:
    text = re.sub(r"[t ]\d\d?:\d\d[-+:.\d apmz]*$", "", text)
    if not re.fullmatch(r"\d{1,4}([-./]\d{1,4}){1,2}|(\d\d?[-. ]+)?[a-z]{3,9}[-., ]+(\d\d?,? )?\d{2,4}", text):
        return None

    def days(text: str, formats: list[str]) -> float | None:
        for form in formats:
            with contextlib.suppress(ValueError):
                date = datetime.strptime(text, form)
                return float((date - EPOCH).days) if 1700 < date.year < 2200 else None
        return None

    named = re.search("[a-z]", text)
    clear = days(re.sub("[-., ]+", " ", text), _NAMED_DATES) if named else days(text, _CLEAR_DATES)
    found = {
        first: days(text.replace("-", "/"), formats) if clear is None else clear
        for first, formats in _ORDERED_DATES.items()
    }
    meanings = {first: value for first, value in found.items() if value is not None}
    return Reading("date", "", meanings) if meanings else None


class ColumnReading(NamedTuple):
    """A column of numbers or dates: the reading of each distinct cell that fits it, the conventions that some cell
    proves, and those that the column as a whole suggests."""

    kind: str
    unit: str
    readings: dict[Cell, Reading]
    proof: set[str]
    hint: set[str]


def _read_column(cells: pd.Series, must_be_numbers: bool) -> ColumnReading | None:
    counts = {cell: count for cell, count in Counter(cells).items() if as_text(cell) is not None}
    readings = {cell: reading for cell in counts if (reading := read_value(cell))}
    tally: Counter[tuple[str, str]] = Counter()
    for cell, reading in readings.items():
        tally[reading.kind, reading.unit] += counts[cell] * (reading.kind == "number" or not must_be_numbers)
    kind, unit = max(+tally, key=tally.__getitem__, default=("number", ""))
    # A bare number belongs among "12 km", but not among "1.2 million" or "320d".
    familiar = {"", *_UNITS.values()}
    units = familiar if unit in familiar else {unit}
    readings = {cell: reading for cell, reading in readings.items() if reading.kind == kind and reading.unit in units}
    share = sum(counts[cell] for cell in readings) / max(1, sum(counts.values()))
    codes = any(re.fullmatch(r"0\d{3,}|\d{16,}", str(cell)) for cell in readings)
    if not must_be_numbers and (codes or share <= (0.5 if unit in familiar else 0.9)):
        return None

    examples = {reading.unit: cell for cell, reading in reversed(readings.items()) if reading.unit}
    if len(examples) > 1:
        places = " but ".join(_place(cells, cell) for cell in list(examples.values())[:2])
        raise ValueError(f"The column {cells.name!r} mixes units: {places}. Convert them to one unit.")
    unit = next(iter(examples), "")
    proof = {way for reading in readings.values() if len(reading.meanings) == 1 for way in reading.meanings}
    doubtful = {cell: reading.meanings for cell, reading in readings.items() if reading.ambiguous}
    # Prices don't have three decimals. Nor does a program write 12.500 in a column where it writes 950.
    padded = len(doubtful) < len(readings) and any(re.search(r"[.,]\d\d0", str(cell)) for cell in doubtful)
    grouped = kind == "number" and not proof and (unit in _MONEY or padded)
    hint = {max(meanings, key=lambda way: abs(meanings[way])) for meanings in doubtful.values() if grouped}
    return ColumnReading(kind, unit, readings, proof, hint)


def _convention(column: ColumnReading, columns: Collection[ColumnReading], separator: str, stated: str | None) -> str:
    """The decimal mark, or what comes first in a date, for the column's ambiguous cells. "" if nothing settles it."""
    alike = [other for other in columns if other.kind == column.kind]
    proved = {way for other in alike for way in other.proof}
    marks = {
        mark for cell, reading in column.readings.items() if reading.ambiguous for mark in ".," if mark in str(cell)
    }
    if not marks and not column.proof and column.kind == "number":
        return ""
    if len(column.proof) == 1:
        ways = column.proof
    elif stated or column.proof:
        ways = {stated} if stated else column.proof
    elif separator == ";" and marks == {"."}:
        # Semicolons go with decimal commas, so a 1.6 engine doesn't prove that 12.500 is twelve and a half.
        ways = column.hint or (proved or {way for other in alike for way in other.hint}) - {"."}
    elif column.hint:
        ways = column.hint if column.hint <= proved else column.hint | proved
    else:
        # Where commas divide the cells, "12,500" has a thousands comma.
        by_separator = {"."} if separator == "," and marks == {","} else set()
        ways = proved or {way for other in alike for way in other.hint} or by_separator
    return next(iter(ways)) if len(ways) == 1 else ""


def _place(cells: pd.Series, cell: Cell) -> str:
    return f"line {cells.index[cells == cell][0]} has {cell!r}"


def parse_columns(
    cells: pd.DataFrame, target: str, text: Collection[str], decimal: str | None, day_first: bool | None
) -> pd.DataFrame:
    """Each column as numbers, dates or text. A cell that doesn't fit its column becomes missing.

    `attrs["notation"]` gives each parsed column's unit and convention, for reading more values in the same way.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    found = {name: _read_column(cells[name], name == target) for name in cells if name not in text}
    columns = {name: column for name, column in found.items() if column}
    given = {"number": decimal, "date": None if day_first is None else "day" if day_first else "month"}
    table, notation = {}, {}
    for name in cells:
        if not (column := columns.get(name)):
            table[name] = cells[name].map({cell: as_text(cell) for cell in set(cells[name])})
            continue
        way = _convention(column, columns.values(), cells.attrs["separator"], given[column.kind])
        values = {}
        for cell, reading in column.readings.items():
            if reading.ambiguous and not way:
                problem = f"In the column {name!r}, {_place(cells[name], cell)}, which could mean {reading.either()}."
                raise ValueError(f"{problem} {_FIXES[column.kind]}")
            values[cell] = reading.meanings.get(way, next(iter(reading.meanings.values())))
        numbers = cells[name].map(values).astype(float)
        table[name] = pd.to_datetime(numbers, unit="D") if column.kind == "date" else numbers
        notation[name] = (column.unit, way)
    parsed = pd.DataFrame(table)
    parsed.attrs["notation"] = notation
    return parsed
