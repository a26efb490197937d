import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from convbook.folders import DATA
from convbook.images import load_image
from convbook.photos import load_photos
from convbook.splits import split

BUNDLED = sorted(DATA.glob("cutouts/*/*"))


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Fill the named subfolders with different photos, and return the folder that holds them."""
    monkeypatch.setenv("CONVBOOK_CACHE", str(tmp_path / "cache"))
    unused = iter(BUNDLED)

    def make(*folders, count=4):
        for folder in folders:
            (tmp_path / "set" / folder).mkdir(parents=True, exist_ok=True)
            for number in range(count):
                load_image(next(unused)).save(tmp_path / "set" / folder / f"{number}.jpg")
        return tmp_path / "set"

    return make


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder))


def test_the_bundled_set_loads_silently(capsys):
    photos = load_photos()
    assert (len(photos), len(photos.classes), len(set(photos.groups)), photos.parts) == (237, 10, 237, None)
    assert photos.labels == [path.parent.name for path in photos.paths]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("pack", [str, zipped])
@pytest.mark.parametrize("wrapper", ["", "my pets/", "a/b/", "train/"])
def test_wrappers_and_junk_change_nothing(make, capsys, wrapper, pack):
    root = make(f"{wrapper}cat", f"{wrapper}cre\u0300me bru\u0302le\u0301e")
    make("__MACOSX/cat", f"{wrapper}.ipynb_checkpoints", f"{wrapper}cat/.ipynb_checkpoints", count=1)
    for name in (".DS_Store", "README", f"{wrapper}LICENSE.txt", f"{wrapper}cat/Thumbs.db", f"{wrapper}cat/._0.jpg"):
        (root / name).write_text("junk")
    (root / wrapper / "cat/0.jpg").rename(root / wrapper / "cat/no extension")
    (root / wrapper / "cat/1.jpg").rename(root / wrapper / "cat/1.JPG_large")
    photos = load_photos(pack(root))
    assert (photos.labels, photos.parts) == (["cat"] * 4 + ["crème brûlée"] * 4, None)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("pattern", "names", "parts"),
    [
        ("{part}/{label}", ["train", "val"], ["train", "valid"]),
        ("pets/{part}/{label}", ["Train", "Validation", "Test"], ["train", "valid", "test"]),
        ("{part}/{part}/{label}", ["training_set", "test_set"], ["train", "test"]),
        ("{label}/{part}", ["train", "test"], ["train", "test"]),
    ],
)
def test_an_existing_split_is_kept(make, pattern, names, parts):
    expected = {
        pattern.format(part=name, label=label): (part, label)
        for name, part in zip(names, parts, strict=True)
        for label in ("cat", "dog")
    }
    root = make(*expected).resolve()
    photos = load_photos(root)
    assert len(photos) == 4 * len(expected)
    for path, part, label in zip(photos.paths, photos.parts, photos.labels, strict=True):
        assert expected[path.parent.relative_to(root).as_posix()] == (part, label)


def test_train_can_be_a_class_and_a_class_can_have_subfolders(make):
    photos = load_photos(make("train", "bus", "bus/red"))
    assert (photos.labels, photos.parts) == (["bus"] * 8 + ["train"] * 4, None)


def test_unlabelled_photos_are_left_out(make, capsys):
    photos = load_photos(make("train/cat", "train/dog", "test", ""))
    assert (len(photos), photos.classes) == (8, ["cat", "dog"])
    assert "test/0.jpg: it is not in a class's folder" in capsys.readouterr().out


def test_broken_files_are_named_in_one_summary(make, capsys):
    root = make("cat", "dog")
    (root / "cat/half.jpg").write_bytes((root / "cat/0.jpg").read_bytes()[:2000])
    (root / "cat/empty.png").touch()
    (root / "dog/page.jpg").write_text("<html>Not found</html>")
    (root / "dog/gone.jpg").symlink_to("nowhere")
    (root / "dog/circle").symlink_to(root)
    assert len(load_photos(root)) == 8
    heading, *lines = capsys.readouterr().out.splitlines()
    assert heading == "Left out 4 files:"
    assert [line.split()[0] for line in lines] == ["cat/empty.png:", "cat/half.jpg:", "dog/gone.jpg:", "dog/page.jpg:"]


def test_one_photo_under_two_labels_is_reported(make, capsys):
    root = make("cat", "dog")
    load_image(root / "cat/1.jpg").resize((150, 150)).save(root / "dog/copy.png")
    load_photos(root)
    assert "more than one label; delete the wrong copy:\n  cat/1.jpg = dog/copy.png" in capsys.readouterr().out


def test_a_copy_across_an_existing_split_is_reported_and_never_scored(make, capsys):
    root = make("train/cat", "train/dog", "val/cat", "val/dog", "test/cat", "test/dog")
    shutil.copy(root / "train/cat/0.jpg", root / "test/cat/copy.jpg")
    photos = load_photos(root)
    assert "test/cat/copy.jpg = train/cat/0.jpg" in capsys.readouterr().out
    train, _, _ = split(photos.groups, photos.labels, photos.parts)
    assert "copy.jpg" in [photos.paths[row].name for row in train]


@pytest.mark.parametrize(
    ("folders", "count", "message"),
    [
        (["cat"], 0, "no readable photos"),
        ([""], 4, "no class folders"),
        (["cat"], 4, "only one class, 'cat'"),
        (["train", "test"], 4, "no class folders"),
        (["cat", "dog"], 2, "'cat' has 2, 'dog' has 2. Each class needs at least 3"),
        (["train/cat", "train/dog", "val/Dog"], 4, "'Dog' has 0.*training folder"),
    ],
)
def test_unusable_layouts_say_what_to_do(make, folders, count, message):
    with pytest.raises(ValueError, match=message):
        load_photos(make(*folders, count=count))


def test_a_missing_source_lists_the_known_names():
    with pytest.raises(FileNotFoundError, match="'cutouts' or 'flowers'"):
        load_photos("flours")


def test_a_changed_zip_is_read_afresh(make):
    root = make("cat", "dog")
    before = zipped(root).stat()
    assert load_photos(root.with_suffix(".zip")).classes == ["cat", "dog"]
    (root / "dog").rename(root / "fox")
    os.utime(zipped(root), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_photos(root.with_suffix(".zip")).classes == ["cat", "fox"]


def test_nothing_is_written_outside_the_cache(make, tmp_path):
    """A read-only installation or source works. Permissions do not bind root, so the writes are watched instead."""
    script = """
import os, sys, tempfile
from convbook.photos import load_photos
tempfile.gettempdir()

def watch(event, details):
    writes = event == "os.mkdir" or event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and not str(details[0]).startswith(os.environ["CONVBOOK_CACHE"]) and not isinstance(details[0], int):
        raise PermissionError(details[0])

sys.addaudithook(watch)
print(*[len(load_photos(source)) for source in sys.argv[1:]])
"""
    root = make("cat", "dog")
    command = [sys.executable, "-B", "-c", script, "cutouts", root, zipped(root)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout.split() == ["237", "8", "8"], result.stderr
