import os
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torchvision import transforms

from convbook import features
from convbook.bodies import DEFAULT_BODY, FrozenBody, load_body, weights_file
from convbook.features import extract_features
from convbook.images import load_image

SIZE = 48


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVBOOK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def paths(tmp_path):
    """More than two batches of photos, all different, but of one size in bytes."""
    coffee = load_image("coffee").resize((200, 130))
    files = [tmp_path / f"{number}.bmp" for number in range(36)]
    for number, file in enumerate(files):
        coffee.crop((3 * number, number, 3 * number + 90, number + 70)).save(file)
    return files


def extract(paths, **options):
    return extract_features(paths, **{"size": SIZE} | options)


def counting_reads():
    return mock.patch.object(features, "load_crop", wraps=features.load_crop)


def assert_right(actual, paths, **options):
    torch.testing.assert_close(actual, extract(paths, cache=False, **options), atol=1e-3, rtol=1e-3)


def assert_cached(paths):
    with counting_reads() as reads:
        z = extract(paths)
    assert reads.call_count == 0
    assert_right(z, paths)


def test_features_are_those_of_a_plain_loop(paths):
    imagenet = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    prepare = transforms.Compose(
        [transforms.Resize(SIZE), transforms.CenterCrop(SIZE), transforms.ToTensor(), imagenet]
    )
    with torch.no_grad():
        assert_right(load_body()(torch.stack([prepare(Image.open(path)) for path in paths])), paths)


def test_a_large_jpeg_decoded_at_reduced_size_gives_nearly_the_same_features(tmp_path):
    load_image("chelsea").resize((4000, 3000)).save(tmp_path / "large.jpg")
    reduced, full = extract_features([tmp_path / "large.jpg", load_image(tmp_path / "large.jpg")])
    assert torch.cosine_similarity(reduced, full, dim=0) > 0.99 and not torch.equal(reduced, full)


def test_every_kind_of_source_gives_the_same_row(paths):
    z = extract(iter([paths[0], str(paths[0]), paths[0].read_bytes(), load_image(paths[0]), "chelsea"]))
    assert_right(z, [paths[0]] * 4 + [load_image("chelsea")])


def test_only_new_photos_are_computed_and_rows_keep_their_order(paths, cache):
    extract(paths[::2])
    shuffled = random.Random(0).choices(paths, k=60)
    with counting_reads() as reads:
        z = extract(shuffled)
    assert reads.call_count == len(set(shuffled) - set(paths[::2]))
    assert_right(z, shuffled)
    assert_cached([path.rename(path.with_suffix(".moved")) for path in paths[::2]])
    assert [file.name for file in cache.iterdir()] == ["features.sqlite"]


def test_a_photo_replaced_without_changing_its_size_or_date_is_noticed(paths):
    before, status = extract(paths[:2]), paths[0].stat()
    paths[0].write_bytes(paths[1].read_bytes())
    os.utime(paths[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    assert torch.equal(extract(paths[:1])[0], before[1])


def test_a_photo_replaced_during_extraction_does_not_spoil_the_cache(paths):
    original, load_crop = paths[0].read_bytes(), features.load_crop

    def replace_then_load(*arguments):
        paths[0].write_bytes(paths[1].read_bytes())
        return load_crop(*arguments)

    with mock.patch.object(features, "load_crop", replace_then_load):
        extract(paths[:1])
    assert_right(extract([original]), [original])


def test_each_setting_has_its_own_features(paths):
    settings = [{}, {"size": 64}, {"view": 1}, {"view": 2}, {"view": 1, "seed": 1}, {"precision": "bfloat16"}]
    settings.append({"body": "mobilenetv3_small_100.lamb_in1k"})
    results = [extract(paths[:2], **options) for options in settings]
    assert len({z.numpy().tobytes() for z in results}) == len(settings)
    for options, z in zip(settings, results, strict=True):
        assert torch.equal(extract(paths[:2], **options), z)
        assert_right(z, paths[:2], **options)


def test_new_weights_under_the_same_name_are_noticed(paths, cache):
    before, weights = extract(paths[:2]), load_file(weights_file(DEFAULT_BODY))
    (cache / "weights").mkdir()
    for _ in range(2):
        weights["layer4.1.bn2.bias"] = weights["layer4.1.bn2.bias"] + 1
        save_file(weights, cache / "weights" / f"{DEFAULT_BODY}.safetensors")
        after = extract(paths[:2])
        assert after.mean() > before.mean() + 0.1
        before = after


def test_a_module_is_used_as_it_now_stands(paths, cache):
    body = load_body()
    assert_right(extract(paths[:2], body=body), paths[:2])
    body.conv1.weight.data.zero_()
    torch.testing.assert_close(*extract(paths[:2], body=body))
    assert not cache.exists()


def test_a_frozen_body_is_not_normalised_twice(paths):
    for body in (FrozenBody(size=SIZE), FrozenBody(FrozenBody(size=SIZE), SIZE)):
        assert_right(extract(paths[:2], body=body), paths[:2])


def test_a_view_depends_on_neither_the_other_photos_nor_the_global_generators(paths):
    features._frozen_body.cache_clear()
    states = random.getstate(), np.random.get_state()[1].copy(), torch.get_rng_state()
    z = extract(paths, view=3)
    assert random.getstate() == states[0] and (np.random.get_state()[1] == states[1]).all()
    assert torch.equal(torch.get_rng_state(), states[2])
    assert_right(z[[20, 5]], [paths[20], paths[5]], view=3)


def test_bfloat16_is_close_to_float32(paths):
    reduced = extract(paths[:4], precision="bfloat16")
    assert reduced.dtype == torch.float32
    assert torch.cosine_similarity(reduced, extract(paths[:4])).min() > 0.99


def test_no_photos_give_no_rows():
    assert extract([]).shape == (0, 512)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "size must be"),
        ({"size": 160.0}, "size must be"),
        ({"size": 100_000}, "size must be"),
        ({"precision": "int8"}, "precision must be"),
    ],
)
def test_a_bad_setting_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        extract(["chelsea"], **options)


def test_a_bad_photo_is_named_and_the_work_before_it_is_kept(paths):
    with pytest.raises(TypeError, match="list of photos"):
        extract(paths[0])
    with pytest.raises(FileNotFoundError, match="absent.jpg"):
        extract(["absent.jpg"])
    paths[-1].write_text("not a photo")
    with pytest.raises(ValueError, match="35.bmp"):
        extract(paths)
    assert_cached(paths[:16] if features.device().type == "cpu" else [])


def flip_bytes(content):
    damaged = bytearray(content)
    for place in random.Random(0).sample(range(100, len(content)), 40):
        damaged[place] ^= 0xFF
    return damaged


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"something else entirely" * 500,
        lambda content: content[: len(content) // 2],
        lambda content: content[:8192] + bytes(len(content) - 8192),
        lambda content: content.replace(b"checksum", b"chockful"),
        lambda content: content.replace(b"CREATE TABLE", b"\xff\xfeEATE TABLE"),
        flip_bytes,
    ],
    ids=["emptied", "replaced", "cut short", "zeroed", "renamed column", "garbled schema", "flipped bytes"],
)
def test_a_damaged_cache_gives_the_right_features_and_mends(paths, cache, damage):
    extract(paths)
    file = cache / "features.sqlite"
    file.write_bytes(damage(file.read_bytes()))
    assert_right(extract(paths), paths)
    assert_cached(paths)


@pytest.mark.parametrize("obstacle", ["a file in the folder's place", "a folder in the file's place"])
def test_a_cache_that_cannot_be_created_is_done_without(paths, cache, obstacle):
    if obstacle.startswith("a file"):
        cache.write_text("mine")
    else:
        (cache / "features.sqlite").mkdir(parents=True)
    assert_right(extract(paths[:3]), paths[:3])
    assert cache.is_dir() or cache.read_text() == "mine"


def test_a_read_only_cache_is_still_read(paths, monkeypatch):
    extract(paths[:3])
    connect = sqlite3.connect  # File permissions would not stop a test that runs as root.
    monkeypatch.setattr(sqlite3, "connect", lambda file, **_: connect(f"{file.as_uri()}?mode=ro", uri=True))
    assert_right(extract(paths[:6]), paths[:6])
    assert_cached(paths[:3])


KILLED_WRITER = """
import os, signal, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")  # So that the unfinished write reaches the disk.
database.execute("UPDATE features SET vector = zeroblob(2048)")
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_kill_in_the_middle_of_a_write_loses_nothing(paths, cache):
    extract(paths)
    file = cache / "features.sqlite"
    before = file.read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, file]).returncode == -signal.SIGKILL
    assert file.read_bytes() != before and file.with_suffix(".sqlite-journal").exists()
    assert_cached(paths)


KERNEL = """
import sys, numpy
from convbook.features import extract_features
print(flush=True)
input()
numpy.save(sys.argv[1], extract_features(sys.argv[2:], size=48).numpy())
print("timm" in sys.modules)
"""


def start_kernel(result, paths):
    command = [sys.executable, "-c", KERNEL, result, *paths]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_four_kernels_share_one_cache_and_a_fifth_needs_no_body(paths, cache, tmp_path):
    orders = {tmp_path / f"{number}.npy": random.Random(number).sample(paths, len(paths)) for number in range(5)}
    *kernels, fifth = [start_kernel(*order) for order in orders.items()]
    for kernel in kernels:
        kernel.stdout.readline()
    for kernel in kernels:
        print(file=kernel.stdin, flush=True)
    for kernel in kernels:
        kernel.communicate()
    assert fifth.communicate("\n")[0].strip() == "False"
    for result, order in orders.items():
        assert_right(torch.from_numpy(np.load(result)), order)
    with closing(sqlite3.connect(cache / "features.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM features").fetchone() == (len(paths),)
