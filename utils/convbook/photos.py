"""Find a set of labelled photos: one subfolder for each class."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from convbook.archives import unpack
from convbook.downloads import DOWNLOADS, download
from convbook.folders import DATA
from convbook.images import UnreadableImage
from convbook.splits import fingerprints, group_copies

MIN_PER_CLASS = 3
PART_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PART_NAMES |= {"val": "valid", "valid": "valid", "validation": "valid", "dev": "valid"}
JUNK = {"__macosx", "__pycache__", "@eadir", "thumbs.db", "desktop.ini", "icon\r", "license", "licence", "readme"}
# Any other file is judged by its contents, and named if it turns out not to be a photo.
DOCUMENTS = {".txt", ".md", ".csv", ".tsv", ".xlsx", ".json", ".xml", ".xmp", ".aae", ".yaml", ".html", ".ipynb", ".py"}
LAYOUT = "Put each class's photos in a subfolder named after it, such as pets/cat and pets/dog, and give 'pets'."


@dataclass(frozen=True, repr=False, eq=False)
class Photos:
    """Labelled photos. All fields but `classes` and `left_out` have one entry for each photo."""

    paths: list[Path]
    labels: list[str]
    classes: list[str]
    groups: np.ndarray  # Equal for copies of one photo.
    parts: list[str] | None  # "train", "valid" or "test", if the folders were already divided so.
    left_out: dict[Path, str]  # The files that could not be used, with the reasons.

    def __len__(self) -> int:
        return len(self.paths)

    def __repr__(self) -> str:
        counts = ", ".join(f"{label} ({count})" for label, count in sorted(Counter(self.labels).items()))
        return f"{len(self):,} photos in {len(self.classes)} classes: {counts}"


def load_photos(source: str | os.PathLike[str] = "cutouts") -> Photos:
    """Labelled photos from "cutouts" (bundled), "flowers" (a 229 MB download), a folder or a zip.

    Prints what it leaves out, and any copies that could spoil a score.
    """
    root = _folder(source)
    files = list(_walk(root))
    results = dict(zip(files, fingerprints(files), strict=True))
    prints = {path: result for path, result in results.items() if isinstance(result, np.ndarray)}
    left_out = {path: result.reason for path, result in results.items() if isinstance(result, UnreadableImage)}

    names = {path: Path(unicodedata.normalize("NFC", str(path))).parts[len(root.parts) :] for path in files}
    places = _places({path: names[path][:-1] for path in prints})
    left_out |= {path: "it is not in a class's folder" for path in prints if path not in places}
    report("Left out {}", "file", [f"{'/'.join(names[path])}: {reason}" for path, reason in left_out.items()])
    if not prints:
        raise ValueError(f"Found no readable photos in '{source}'. {LAYOUT}")

    paths = list(places)
    parts, labels = [places[path][0] for path in paths], [places[path][1] for path in paths]
    groups = group_copies([prints[path] for path in paths])
    copies = defaultdict(list)
    for path, group in zip(paths, groups, strict=True):
        copies[group].append(path)
    for field, heading in (
        (1, "Found {} under more than one label; delete the wrong copy"),
        (0, "Found {} in more than one of train, valid and test; split() keeps each in the earliest"),
    ):
        mixed = [same for same in copies.values() if len({places[path][field] for path in same}) > 1]
        report(heading, "photo", [" = ".join("/".join(names[path]) for path in same) for same in mixed])

    photos = Photos(paths, labels, sorted(set(labels)), groups, parts if any(parts) else None, left_out)
    _check_classes(photos, source)
    return photos


def _folder(source: str | os.PathLike[str]) -> Path:
    if not str(source).strip():
        raise ValueError("The source is empty. Give a folder or a zip of photos.")
    path = Path(source).expanduser()
    if source == "cutouts" or source in DOWNLOADS:
        if path.exists():
            print(f"Using the course's '{source}'. For your own folder of that name, give './{source}'.")
        return DATA / "cutouts" if source == "cutouts" else unpack(download(str(source)))
    if not path.exists():
        raise FileNotFoundError(f"There is no folder or zip '{source}'. Give the path of one, 'cutouts' or 'flowers'.")
    return path.resolve() if path.is_dir() else unpack(path)


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file that may be a photo, in the same order on any system. Links are followed, but not in circles."""
    if (real := folder.resolve()) in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = folder / entry.name
        if entry.name.startswith(".") or entry.name.lower() in JUNK:
            continue
        if entry.is_dir():
            yield from _walk(path, (*above, real))
        elif path.suffix.lower() not in DOCUMENTS:
            yield path


def _places(folders: dict[Path, tuple[str, ...]]) -> dict[Path, tuple[str, str]]:
    """The part ("" if there are none) and label of each photo that has a label, given the folders that lead to it."""
    folders = {path: names for path, names in folders.items() if names}
    top = {names[0] for names in folders.values()}
    inside = {path: names[1:] for path, names in folders.items() if names[1:]}
    if len(top) == 1 and len(inside) > len(folders) / 2:  # A wrapping folder.
        return _places(inside)
    if len(inside) == len(folders) and all(_part(names[0]) for names in inside.values()) and not any(map(_part, top)):
        return {path: (_part(names[1]), names[0]) for path, names in folders.items()}  # As in cat/train.
    # "train" may also be a class of vehicle, but then it holds photos, not a folder for each class.
    in_train = {names[1:2] for names in folders.values() if _part(names[0]) == "train"}
    if all(map(_part, top)) or len(in_train - {()}) > 1:
        # Some archives repeat the name, as in train/train/cat.
        inside = {path: names[1:] if names[1:] and _part(names[0]) else names for path, names in inside.items()}
        return {path: (_part(folders[path][0]), names[0]) for path, names in inside.items() if _part(folders[path][0])}
    return {path: ("", names[0]) for path, names in folders.items()}


def _part(folder: str) -> str:
    """The part that a folder's name stands for, as in "val" or "Training_Set", or else ""."""
    return PART_NAMES.get(re.sub(r"[ _-]?(set|data|images)$", "", folder.lower()), "")


def _check_classes(photos: Photos, source: object) -> None:
    if len(photos.classes) < 2:
        found = f"only one class, '{photos.classes[0]}'," if photos.classes else "photos but no class folders"
        raise ValueError(f"Found {found} in '{source}'; a classifier needs at least two classes. {LAYOUT}")
    parts = photos.parts or ["train"] * len(photos)
    rows = zip(photos.labels, photos.groups, parts, strict=True)
    counts = Counter(label for label, _ in {(label, group) for label, group, part in rows if part == "train"})
    needed = MIN_PER_CLASS - len(set(parts) - {"train"})
    if small := [f"'{label}' has {counts[label]}" for label in photos.classes if counts[label] < needed]:
        raise ValueError(
            f"Too few photos to split: {', '.join(small)}. Each class needs at least {needed} different photos"
            f"{' in its training folder' if photos.parts else ''}, and 20 or more is better. "
            "Add photos, merge classes, or remove the class's folder."
        )


def report(heading: str, noun: str, lines: list[str]) -> None:
    """Print the heading, with a count of the lines in place of its {}, then the first 50 lines."""
    if lines:
        more = [f"and {len(lines) - 50:,} more"] if len(lines) > 50 else []
        count = f"{len(lines):,} {noun}{'s' * (len(lines) > 1)}"
        print(heading.format(count) + ":", *lines[:50], *more, sep="\n  ")
