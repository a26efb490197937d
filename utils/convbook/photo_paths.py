"""Find the photos that a table names, though it may have been written on another computer."""

import functools
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from convbook.tables import tidy


def find_photos(names: Iterable[str], folder: Path) -> dict[str, Path | None]:
    """The file for each name, looked for from the table's folder, with either kind of slash and in any letter case."""

    @functools.cache
    def entries(parent: Path) -> dict[str, Path]:
        listed = os.listdir(parent) if parent.is_dir() and os.access(parent, os.R_OK) else []  # noqa: PTH208
        return {tidy(name).casefold(): parent / name for name in sorted(listed)}

    def follow(start: Path, parts: Iterable[str]) -> Path | None:
        for part in parts:
            exact = start / part
            start = exact if os.path.exists(exact) else entries(start).get(tidy(part).casefold(), exact)  # noqa: PTH110
        return start.resolve() if os.path.isfile(start) else None  # noqa: PTH113 (it allows names of any length)

    written = {name: PureWindowsPath(name.strip('"')) for name in names}
    namesakes = Counter(path.name.casefold() for path in set(written.values()))
    subfolders = [path for path in entries(folder).values() if path.is_dir()]

    def find(name: str, path: PureWindowsPath) -> Path | None:
        if found := follow(folder, [os.path.expanduser(name)]) or follow(folder, path.parts):  # noqa: PTH111
            return found
        if "://" in name or (len(path.parts) > 1 and not path.anchor):
            return None
        # A full path from another computer: its end may match what lies beside the table.
        for start in range(1, len(path.parts) - 1):
            if found := follow(folder, path.parts[start:]):
                return found
        # A file name alone will do only if it can mean just one photo.
        matches = {entries(parent).get(tidy(path.name).casefold()) for parent in [folder, *subfolders]}
        files = [match for match in matches if match and match.is_file()]
        return files[0] if len(files) == 1 and namesakes[path.name.casefold()] == 1 else None

    return {name: find(name, path) for name, path in written.items()}
