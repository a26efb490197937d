"""Unpack a zip or tar archive into the cache, once."""

import hashlib
import shutil
import tarfile
import zipfile
from pathlib import Path, PureWindowsPath
from typing import IO

from filelock import FileLock

from convbook.folders import cache_folder

MAX_BYTES = 20 * 10**9
MAX_FILES = 1_000_000


def unpack(archive: Path) -> Path:
    """The folder that holds the archive's files. It is named after their bytes, so a changed archive gets a new one."""
    with archive.open("rb") as file:
        folder = cache_folder() / "archives" / hashlib.file_digest(file, "sha256").hexdigest()[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        # The receipt is written last. It differs after an interrupted run, and when files were deleted or changed.
        receipt = folder.with_suffix(".receipt")
        if not receipt.is_file() or receipt.read_bytes() != _summary(folder):
            receipt.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            try:
                folder.mkdir()
                _extract(archive, folder)
            except Exception as error:  # Each kind of compression reports damage with exceptions of its own.
                shutil.rmtree(folder, ignore_errors=True)
                raise ValueError(f"Cannot unpack {archive.name}: {error}") from error
            receipt.write_bytes(_summary(folder))
    return folder


def _summary(folder: Path) -> bytes:
    sizes = [path.stat().st_size for path in folder.rglob("[!.]*") if path.is_file()]
    return f"{len(sizes)} files, {sum(sizes)} bytes".encode()


def _extract(archive: Path, folder: Path) -> None:
    if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            entries = [entry for entry in zipped.infolist() if not entry.filename.endswith(("/", "\\"))]
            _check_limits(len(entries), sum(entry.file_size for entry in entries))
            if any(entry.flag_bits & 0x1 for entry in entries):
                raise ValueError("it needs a password. Unpack it yourself and give the folder.")
            for entry in entries:
                _write(zipped.open(entry), folder, _zip_name(entry))
    elif tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tarred:
            size = 0
            for count, member in enumerate(tarred, 1):
                size += member.size
                _check_limits(count, size)
                # Links are skipped: they could lead out of the folder.
                if member.isfile() and (source := tarred.extractfile(member)):
                    _write(source, folder, member.name)
    else:
        raise ValueError("it is not a zip or tar archive, or it is cut short. Give a folder or a zip.")


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """The entry's name. macOS writes names in UTF-8 without setting the flag that says so."""
    try:
        return entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _check_limits(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        limits = f"{MAX_BYTES / 10**9:g} GB and {MAX_FILES:,} files"
        raise ValueError(f"its contents are over the limit of {limits}. Unpack it yourself and give the folder.")


def _write(source: IO[bytes], folder: Path, name: str) -> None:
    path = PureWindowsPath(name)  # Reads both kinds of slash.
    if path.anchor or ".." in path.parts or not folder.joinpath(*path.parts).is_relative_to(folder):
        raise ValueError(f"the entry '{name}' points outside the archive's folder.")
    target = folder.joinpath(*path.parts)
    target.parent.mkdir(parents=True, exist_ok=True)
    with source, target.open("wb") as file:
        shutil.copyfileobj(source, file)
