import io
import subprocess
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from convbook import archives
from convbook.archives import unpack

FILES = {f"cat/{number}.jpg": bytes([number]) * 1000 for number in range(10)}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVBOOK_CACHE", str(tmp_path / "cache"))


def write_zip(folder, files):
    with zipfile.ZipFile(folder / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return folder / "set.zip"


def write_tar(folder, files):
    with tarfile.open(folder / "set.tgz", "w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return folder / "set.tgz"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


both_kinds = pytest.mark.parametrize("write", [write_zip, write_tar])


@both_kinds
def test_unpacks_once_and_repairs_a_damaged_cache(tmp_path, write):
    archive = write(tmp_path, FILES)
    photo = unpack(archive) / "cat/0.jpg"
    written = photo.stat().st_mtime_ns
    assert contents(unpack(archive)) == FILES
    assert photo.stat().st_mtime_ns == written
    photo.write_bytes(b"")
    assert contents(unpack(archive)) == FILES


@both_kinds
@pytest.mark.parametrize("name", ["../../../outside", "..\\..\\..\\outside", "cat/../../../../outside", "{}/outside"])
def test_nothing_is_written_outside(tmp_path, write, name):
    with pytest.raises(ValueError, match="outside the archive's folder"):
        unpack(write(tmp_path, {name.format(tmp_path): b"x"}))
    assert not list(tmp_path.rglob("outside"))


def test_links_are_skipped(tmp_path):
    with tarfile.open(tmp_path / "set.tar", "w") as archive:
        link = tarfile.TarInfo("door")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("door/file"))
    assert contents(unpack(tmp_path / "set.tar")) == {"door/file": b""}
    assert not (tmp_path / "file").exists()


@both_kinds
@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 9999), ("MAX_FILES", 9)])
def test_limits(tmp_path, monkeypatch, write, limit, value):
    monkeypatch.setattr(archives, limit, value)
    with pytest.raises(ValueError, match="over the limit"):
        unpack(write(tmp_path, FILES))
    assert not list(tmp_path.rglob("*.jpg"))


@both_kinds
def test_an_archive_cut_short(tmp_path, write):
    archive = write(tmp_path, FILES)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    with pytest.raises(ValueError, match="Cannot unpack set"):
        unpack(archive)


def test_names_from_windows_and_macos(tmp_path):
    archive = write_zip(tmp_path, {"cat\\1.jpg": b"1", "cafXX/2.jpg": b"2"})
    archive.write_bytes(archive.read_bytes().replace(b"cafXX", "café".encode()))
    assert contents(unpack(archive)) == {"cat/1.jpg": b"1", "café/2.jpg": b"2"}


def test_killed_while_unpacking(tmp_path):
    script = """
import os, sys
from pathlib import Path
from convbook.archives import unpack
sys.addaudithook(lambda event, details: event == "open" and str(details[0]).endswith("5.jpg") and os._exit(9))
unpack(Path(sys.argv[1]))
"""
    archive = write_zip(tmp_path, FILES)
    assert subprocess.run([sys.executable, "-c", script, archive]).returncode == 9
    assert len(list(tmp_path.rglob("*.jpg"))) == 5
    assert contents(unpack(archive)) == FILES


def test_four_at_once(tmp_path):
    archive = write_zip(tmp_path, FILES)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: contents(unpack(archive)), range(4))) == [FILES] * 4
