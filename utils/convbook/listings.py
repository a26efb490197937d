"""Load listings: a table with a price and a photo in each row, or a DVM-CAR folder."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from convbook.archives import unpack
from convbook.parsing import as_text, parse_columns
from convbook.photo_paths import find_photos
from convbook.photos import report
from convbook.splits import fingerprints
from convbook.tables import MissingColumns, read_cells, tidy

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_DVM_TABLE = "ad_table.csv"


def find_table(source: str | os.PathLike[str], target: str = "price", photo: str = "photo") -> Path | None:
    """The table of listings that `source` is, or that it holds as a folder or zip. None if there is no such table."""
    path = Path(source).expanduser()
    if path.suffix.lower() in TABLES and not path.is_dir():
        return path
    if not str(source).strip() or not path.exists():
        return None
    folder = path if path.is_dir() else unpack(path)
    files = sorted(file for depth in ("[!.~]*", "[!._]*/[!.~]*") for file in folder.glob(depth))
    if adverts := [file for file in files if file.name.lower() == _DVM_TABLE]:
        return adverts[0]
    tables = [file for file in files if file.suffix.lower() in (".csv", ".tsv", ".xlsx") and _has(file, target, photo)]
    if len(tables) > 1:
        raise ValueError(f"'{source}' holds several tables of listings. Give one: {', '.join(map(str, tables))}.")
    return tables[0] if tables else None


def _has(table: Path, *columns: str) -> bool:
    try:
        read_cells(table, columns)
    except MissingColumns:
        print(f"Passing over {table.name}, which lacks the column {' or '.join(map(repr, columns))}.")
        return False
    return True


def load_listings(
    path: str | os.PathLike[str],
    target: str = "price",
    photo: str = "photo",
    *,
    decimal: str | None = None,
    day_first: bool | None = None,
    text: Collection[str] = (),
) -> pd.DataFrame:
    """One row for each listing with a readable photo and a `target` above zero. Prints what it leaves out.

    Numbers and dates are parsed, except in the columns named in `text`, and `photo` holds full paths. `decimal` ("."
    or ",") and `day_first` say how to read 1.234 and 01/02/2024 where the file doesn't settle it.
    """
    if not Path(path).expanduser().exists():
        raise FileNotFoundError(f"There is no file or folder '{path}' (looking from {Path.cwd()}).")
    if not (file := find_table(path, target, photo)):
        raise ValueError(
            f"Found no table with the columns {target!r} and {photo!r} in '{path}'. Give the table's path."
        )
    if file.name.lower() == _DVM_TABLE:
        cells, photos, problems = _dvm_car(file.resolve(), target)
    else:
        cells = read_cells(file, [target, photo])
        names = cells.pop(photo).map(lambda cell: cell if isinstance(cell, str) else as_text(cell))
        found = find_photos(set(names) - {""}, file.resolve().parent)
        photos = names.map(found.get)
        problems = [(line, _why_missing(name)) for line, name in names[photos.isna()].items()]
        cells, photos = cells[photos.notna()], photos.dropna()

    kept_as_text = {tidy(name).lower() for name in ([text] if isinstance(text, str) else text)}
    listings = parse_columns(cells, target, kept_as_text, decimal, day_first)
    priced = (listings[target] > 0).to_numpy()
    problems += [(line, f"{cell!r} is not a {target} above zero") for line, cell in cells[target][~priced].items()]
    prints = photo_prints(photos)
    readable = np.array([isinstance(each, np.ndarray) for each in prints], dtype=bool)
    problems += [(photos.index[at], str(prints[at])) for at in np.flatnonzero(priced & ~readable)]
    report("Left out {}", "row", [f"line {line}: {problem}" for line, problem in sorted(set(problems))])

    keep = priced & readable
    if not keep.any():
        first = "Line {}: {}".format(*min(problems)) if problems else "There are no rows under its header"
        raise ValueError(f"{file.name} has no row with both a {target} and a photo. {first.rstrip('.')}.")
    unread = [
        f"line {line}, {name}: {cell!r}"
        for name in listings.attrs["notation"]
        for line, cell in cells[name][keep & listings[name].isna().to_numpy()].items()
        if as_text(cell)
    ]
    report("Treated {} as empty, among numbers or dates (text=[name] keeps a column as text)", "cell", unread)
    listings[photo] = photos.to_numpy()
    return listings[keep].reset_index(drop=True)


def _why_missing(name: str) -> str:
    if "://" in name:
        return f"{name} is a web address; download the photo and give its path"
    return f"there is no photo '{name}'" if name else "it names no photo"


_PRINTS: dict[tuple[Path, int, int], object] = {}


def photo_prints(paths: Iterable[Path]) -> list:
    """`fingerprints`, remembered, so that checking the photos and then grouping them decodes each only once."""
    keys = [(path, (status := path.stat()).st_mtime_ns, status.st_size) for path in map(Path, paths)]
    new = list(set(keys) - _PRINTS.keys())
    _PRINTS.update(zip(new, fingerprints(key[0] for key in new), strict=True))
    return [_PRINTS[key] for key in keys]


def _dvm_car(table: Path, target: str) -> tuple[pd.DataFrame, pd.Series, list[tuple[int, str]]]:
    """DVM-CAR's adverts, once for each photo. Audi$$S3$$2016$$Black$$7_35$$175$$image_1.jpg is of advert 7_35$$175."""
    places = ("[Cc]onfirmed_fronts", "*/[Cc]onfirmed_fronts")
    fronts = [found for top in (table.parent, table.parent.parent) for place in places for found in top.glob(place)]
    if not fronts:
        raise FileNotFoundError(f"Found {table.name} but no confirmed_fronts folder. Unpack the photos beside it.")
    by_advert: dict[str, list[Path]] = {}
    for file in sorted(fronts[0].rglob("[!.]*$$*")):
        by_advert.setdefault("$$".join(file.name.split("$$")[-3:-1]), []).append(file)
    cells = read_cells(table, [target, "adv_id"])
    photos = cells["adv_id"].map(by_advert.get)
    problems = [(line, f"advert {advert} has no photo") for line, advert in cells["adv_id"][photos.isna()].items()]
    photos = photos.dropna().explode()
    return cells.loc[photos.index], photos, problems
