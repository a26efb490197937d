"""Read the cells of a CSV, TSV or .xlsx file, from the header down."""

import csv
import datetime
import functools
import io
import itertools
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

MAX_BYTES = 200 * 10**6
HEADER_WITHIN = 100
_STRAY_QUOTE = "(a quote is left open)"

# A workbook's numbers stay numbers, since they leave no doubt about their decimal mark.
Cell = str | float
Rows = Iterator[tuple[int, list[Cell]]]


class MissingColumns(ValueError):
    """No row of the file names all the columns that are needed."""


def tidy(text: object) -> str:
    """Text with its accents composed, and with single spaces in place of gaps and control characters."""
    return " ".join(re.sub("[\x00-\x1f\ufeff\u200b]", " ", unicodedata.normalize("NFC", str(text))).split())


def read_cells(path: Path, needed: Sequence[str]) -> pd.DataFrame:
    """The cells under the first row that names the `needed` columns, indexed by line number.

    Those columns are spelled as in `needed` and the others in lower case. `attrs["separator"]` is "" for a workbook.
    """
    _check_size(path, path.stat().st_size)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise ValueError(f"Cannot read {path.suffix} files. Save {path.name} as .xlsx or CSV.")
    widest: list[str] = []
    for separator, rows in _sheets(path) if zipfile.is_zipfile(path) else _ways_to_split(path):
        for _, cells in itertools.islice(rows, HEADER_WITHIN):
            names = [tidy(cell).lower() for cell in cells]
            if header := _header(names, needed):
                table = _body(rows, header, separator)
                table.attrs["separator"] = separator
                return table
            widest = max(widest, [name for name in names if name], key=len)
    found = f"Its columns seem to be: {', '.join(widest)[:500]}" if widest else "It is empty"
    raise MissingColumns(
        f"{path.name} has no header with the columns {' and '.join(map(repr, needed))}. {found}. "
        "Give your columns' names as the target and the photo."
    )


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path.name} holds more than the limit of {MAX_BYTES // 10**6} MB. Save fewer rows.")


def _ways_to_split(path: Path) -> Iterator[tuple[str, Rows]]:
    if path.suffix.lower() == ".xlsx":
        raise ValueError(f"{path.name} is damaged or needs a password. Save it again as .xlsx or CSV.")
    content = path.read_bytes()
    text = content and UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup

    lines = io.StringIO(text or "", newline="").readlines()
    return ((separator, _split(lines, separator)) for separator in ",;\t|")


def _split(lines: list[str], separator: str) -> Rows:
    read = functools.partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, done = read(lines), 0
    try:
        for cells in reader:
            # A stray quote swallows the rows after it, so a row of several lines must be quoted properly.
            if reader.line_num > done + 1:
                next(read(lines[done : reader.line_num], strict=True))
            yield done + 1, list(cells)
            done = reader.line_num
    except csv.Error:
        yield done + 1, [_STRAY_QUOTE]  # Not yet an error, since this may be the wrong separator.


def _sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    import openpyxl

    with zipfile.ZipFile(path) as workbook:
        _check_size(path, sum(entry.file_size for entry in workbook.infolist() if entry.filename.endswith(".xml")))
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # About styles, which go unused.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs record the wrong size.
                sheets += [list(sheet.values)] if sheet.sheet_state == "visible" else []
    except Exception as error:  # Each part of a workbook reports damage with exceptions of its own.
        raise ValueError(f"{path.name} is damaged or is not a workbook. Save it again as .xlsx or CSV.") from error
    return (("", enumerate(([_from_workbook(value) for value in row] for row in rows), 1)) for rows in sheets)


def _from_workbook(value: object) -> Cell:
    if isinstance(value, datetime.date):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return "" if value is None else str(value)


def _header(names: list[str], needed: Sequence[str]) -> list[str] | None:
    """The row's names made distinct, if it holds all that are needed. "Price (€)" will do for "price"."""
    bare = [re.sub(r" ?[(\[].*[)\]]$", "", name) for name in names]
    places = {}
    for wanted in needed:
        spelling = tidy(wanted).lower()
        places[wanted] = [at for at, name in enumerate(names if spelling in names else bare) if name == spelling]
    if not all(places.values()):
        return None
    header = [name or "unnamed" for name in names]
    for wanted, found in places.items():
        if len(found) > 1:
            raise ValueError(f"Columns {found[0] + 1} and {found[1] + 1} are both called {wanted!r}. Rename one.")
        header[found[0]] = wanted
    return [f"{name} ({at + 1})" if name in header[:at] else name for at, name in enumerate(header)]


def _body(rows: Rows, header: list[str], separator: str) -> pd.DataFrame:
    kept = {}
    for line, cells in rows:
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
        if cells == [_STRAY_QUOTE]:
            raise ValueError(f'Line {line} opens a quote (") that swallows the rows after it. Close it or remove it.')
        if separator and any(cells[len(header) :]):
            raise ValueError(
                f"Line {line} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any value that holds a {separator!r}, or name the extra column."
            )
        if any(cell != "" for cell in cells):
            kept[line] = (cells + [""] * len(header))[: len(header)]
    table = pd.DataFrame(list(kept.values()), index=list(kept), columns=header, dtype=object)
    return table[[name for name in header if not name.startswith("unnamed") or (table[name] != "").any()]]
