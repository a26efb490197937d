"""Run a frozen body over many photos, quickly and only once."""

import functools
import hashlib
import importlib.metadata
import os
import random
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from PIL import Image
from torch import nn

from convbook import feature_cache
from convbook.bodies import DEFAULT_BODY, FrozenBody, device, weights_file
from convbook.crops import check_size, load_crop, to_batch
from convbook.images import PHOTOS, ImageSource, load_image
from convbook.progress import progress

# Raise this whenever the same photo and settings would give other features, so that old ones are no longer found.
_RECIPE = 2
_PRECISIONS = ("float32", "bfloat16")


def extract_features(
    paths: Iterable[ImageSource],
    body: str | nn.Module = DEFAULT_BODY,
    size: int = 160,
    cache: bool = True,
    *,
    view: int = 0,
    seed: int = 0,
    precision: str = "float32",
) -> torch.Tensor:
    """The body's pooled output for each photo: a float32 tensor on the CPU, one row a photo, in order.

    View 0 is the photo resized to `size` on its short side and centre-cropped. Views 1, 2, ... are augmented copies,
    decided by the photo's content, `view` and `seed` alone. `body` is a timm name, or a module, which is never cached.
    """
    if isinstance(paths, str | os.PathLike | bytes | Image.Image):
        raise TypeError("extract_features takes a list of photos. For one photo, pass [photo].")
    if precision not in _PRECISIONS:
        raise ValueError(f"precision must be one of {_PRECISIONS}, not {precision!r}.")
    check_size(size)
    sources = list(paths)
    digests = [_photo_digest(source) for source in sources]
    view_name = f"{view} {seed}" if view else "centre"

    weights = _weights_digest(body) if isinstance(body, str) else None
    cache = cache and weights is not None
    settings = f"{_RECIPE} {_versions()} {device().type} {precision} {weights} {size} {view_name} "
    settings += body if isinstance(body, str) else ""
    rows: dict[bytes, list[int]] = {}
    for row, digest in enumerate(digests):
        rows.setdefault(hashlib.sha256(settings.encode() + digest).digest(), []).append(row)

    features = None
    for key, vector in feature_cache.read(list(rows)) if cache else ():
        if features is None:
            features = torch.empty(len(sources), len(vector), dtype=torch.float32)
        features.numpy()[rows.pop(key)] = vector
    if features is not None and not rows:
        return features

    if isinstance(body, str):
        body = _frozen_body(body, size, weights)
    frozen = body if isinstance(body, FrozenBody) else FrozenBody(body, size)
    if features is None:
        features = torch.empty(len(sources), frozen.width, dtype=torch.float32)

    def prepare(key: bytes) -> tuple[Image.Image, bool]:
        source, digest = sources[rows[key][0]], digests[rows[key][0]]
        crop = load_crop(source, size, random.Random(view_name.encode() + digest) if view else None)
        # A photo saved again since it was hashed must not be cached under its old content.
        return crop, cache and _photo_digest(source) == digest

    # Small batches stay in a CPU's cache; a GPU needs larger ones to be busy.
    keys, batch_size = list(rows), 16 if device().type == "cpu" else 128
    # Threads, since Pillow releases the GIL, and worker processes are fragile in notebooks on Windows and macOS.
    with ThreadPoolExecutor(torch.get_num_threads()) as pool, progress("Features", len(keys)) as bar:
        for start in range(0, len(keys), batch_size):
            batch = keys[start : start + batch_size]
            crops, keep = zip(*pool.map(prepare, batch), strict=True)
            with torch.autocast(device().type, torch.bfloat16, enabled=precision == "bfloat16"):
                vectors = frozen(to_batch(crops).to(device())).float().cpu()
            for key, computed in zip(batch, vectors, strict=True):
                features[rows[key]] = computed
            if any(keep):
                feature_cache.write({key: z for key, z, kept in zip(batch, vectors.numpy(), keep, strict=True) if kept})
            bar.update(len(batch))
    return features


@functools.lru_cache(maxsize=1)
def _frozen_body(name: str, size: int, weights: str) -> FrozenBody:
    """The last body used stays loaded, for as long as its weights are the same."""
    return FrozenBody(name, size)


def _photo_digest(source: ImageSource) -> bytes:
    if isinstance(source, bytes):
        return hashlib.sha256(source).digest()
    if isinstance(source, str | os.PathLike) and source not in PHOTOS and Path(source).is_file():
        with Path(source).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    photo = load_image(source)
    return hashlib.sha256(str(photo.size).encode() + photo.tobytes()).digest()


def _weights_digest(name: str) -> str:
    file = weights_file(name)
    status = file.stat()
    return _file_digest(file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.cache
def _file_digest(path: Path, *signs_of_change: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _versions() -> list[str]:
    """A new release of one of these can change how a photo is read or how a body is built."""
    return [importlib.metadata.version(package) for package in ("pillow", "timm")]
