"""Time the feature extractor and both modes of transfer learning, side by side with the usual ways to do each.

Every timing includes loading the body and excludes importing libraries. Every feature cache starts empty.
"""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets.folder import pil_loader

from convbook import features
from convbook.bodies import DEFAULT_BODY, FrozenBody, device, load_body, normaliser, weights_file
from convbook.features import extract_features
from convbook.images import load_image
from convbook.photos import load_photos

SIZE, EPOCHS, MOST_PHOTOS, LARGE_PHOTOS, REPEATS = 160, 3, 1000, 128, 2


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def fastest(*works):
    """The best time and result of each piece of work, run in turns so that a busy moment favours none."""
    rounds = [[timed(work) for work in works] for _ in range(REPEATS)]
    return [min(runs, key=lambda run: run[0]) for runs in zip(*rounds, strict=True)]


def against(baseline, seconds, target):
    return f"{baseline / seconds:.2f}x ({baseline:.1f} s); target {target}"


def as_in_a_new_kernel(paths, **options):
    features._frozen_body.cache_clear()
    features._file_digest.cache_clear()
    return extract_features(paths, size=SIZE, **options)


@contextmanager
def empty_cache():
    weights = weights_file(DEFAULT_BODY)
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, CONVBOOK_CACHE=folder):
        if weights.parent.name == "weights":  # Supplied by hand, so they belong to the cache folder just left.
            (Path(folder) / "weights").symlink_to(weights.parent)
        yield


def cold(paths, **options):
    with empty_cache():
        return as_in_a_new_kernel(paths, **options)


class PlainPhotos(torch.utils.data.Dataset):
    def __init__(self, paths, normalise):
        self.paths = paths
        steps = [transforms.Resize(SIZE), transforms.CenterCrop(SIZE), transforms.ToTensor(), normalise]
        self.transform = transforms.Compose(steps)

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.transform(pil_loader(self.paths[index]))


def plain_loop(paths, workers, batch_size=64):
    body = load_body().to(device())
    loader = DataLoader(PlainPhotos(paths, normaliser(body)), batch_size=batch_size, num_workers=workers)
    with torch.inference_mode():
        return torch.cat([body(batch.to(device())).cpu() for batch in loader])


def split(count):
    order = np.random.default_rng(0).permutation(count)
    return order[: int(0.7 * count)], order[int(0.7 * count) :]


def head_accuracy(z, labels):
    train, test = split(len(labels))
    head = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(z[train], labels[train])
    return head.score(z[test], labels[test])


def extraction(paths, labels):
    """The plain loop gets its better time, with worker processes or without."""
    one, many, (seconds, z), (reduced_seconds, reduced) = fastest(
        lambda: plain_loop(paths, 0),
        lambda: plain_loop(paths, torch.get_num_threads()),
        lambda: cold(paths),
        lambda: cold(paths, precision="bfloat16"),
    )
    plain_seconds, expected = min(one, many, key=lambda run: run[0])
    with empty_cache():
        as_in_a_new_kernel(paths)
        [(warm_seconds, _)] = fastest(lambda: as_in_a_new_kernel(paths))
    return [
        (
            f"Features of {len(paths)} photos, against a plain DataLoader loop",
            f"{seconds:.2f} s, largest difference {(z - expected).abs().max():.0e}",
            against(plain_seconds, seconds, "1.6x"),
        ),
        ("The same from a warm cache", f"{warm_seconds:.3f} s", against(plain_seconds, warm_seconds, "50x")),
        (
            "The same in bfloat16",
            f"{reduced_seconds:.2f} s, accuracy {head_accuracy(reduced, labels):.1%}",
            against(plain_seconds, reduced_seconds, f"3x, within a point of {head_accuracy(z, labels):.1%}"),
        ),
    ]


def large_photos(paths, labels):
    """Simulated phone photos: enlarged to 12 MP, with grain so that they are as hard to decode as real ones."""
    grain = Image.fromarray(np.random.default_rng(0).integers(0, 256, (3000, 4000, 3), dtype=np.uint8))
    with tempfile.TemporaryDirectory() as folder:
        large = [Path(folder) / f"{number}.jpg" for number in range(min(LARGE_PHOTOS, len(paths)))]
        for path, copy in zip(paths, large, strict=False):
            Image.blend(load_image(path).resize(grain.size), grain, 0.06).save(copy, quality=90)
        megabytes = np.mean([copy.stat().st_size for copy in large]) / 1e6
        workers = torch.get_num_threads()  # With batches small enough to keep every worker busy.
        (plain_seconds, expected), (seconds, z) = fastest(lambda: plain_loop(large, workers, 4), lambda: cold(large))
    return [
        (
            f"Features of {len(large)} simulated 12 MP JPEGs of {megabytes:.1f} MB, against the plain loop",
            f"{seconds:.2f} s, lowest cosine similarity {torch.cosine_similarity(z, expected).min():.4f}",
            against(plain_seconds, seconds, "3x, similarity 0.99"),
        )
    ]


def modes(paths, labels):
    from convbook.training import Learner, photo_loaders, quiet  # isort: skip
    from fastai.data.block import CategoryBlock, DataBlock
    from fastai.data.transforms import IndexSplitter
    from fastai.metrics import accuracy
    from fastai.vision.augment import Resize, aug_transforms
    from fastai.vision.data import ImageBlock
    from fastai.vision.learner import vision_learner

    train, test = split(len(paths))
    torch.manual_seed(0)

    def stock():
        block = DataBlock(
            (ImageBlock, CategoryBlock),
            get_y=dict(zip(paths, labels.tolist(), strict=True)).get,
            splitter=IndexSplitter(test),
            item_tfms=Resize(SIZE),
            batch_tfms=aug_transforms(),
        )
        loaders = block.dataloaders(paths, bs=min(64, len(train)), device=device())
        learn = quiet(vision_learner(loaders, DEFAULT_BODY, metrics=accuracy))
        learn.fit_one_cycle(EPOCHS, 3e-3)
        return learn.recorder.values[-1][-1]

    def mode_1():
        body = FrozenBody(size=SIZE)
        model = nn.Sequential(body, nn.Linear(body.width, int(labels.max()) + 1))
        loaders = photo_loaders(paths, labels, train, test, size=SIZE)
        learn = quiet(Learner(loaders, model, loss_func=nn.CrossEntropyLoss(), metrics=accuracy))
        learn.fit_one_cycle(EPOCHS, 5e-3)
        return learn.recorder.values[-1][-1]

    stock_seconds, stock_score = timed(stock)
    seconds_1, score_1 = timed(mode_1)
    seconds_2, score_2 = timed(lambda: head_accuracy(cold(paths), labels))
    return [
        (
            f"Mode 2, files to trained head, against {EPOCHS} frozen epochs of stock vision_learner",
            f"{seconds_2:.1f} s, accuracy {score_2:.1%} on {len(test)} photos",
            against(stock_seconds, seconds_2, f"8x, accuracy {stock_score:.1%} or more"),
        ),
        (
            "Mode 1, one epoch, against stock vision_learner",
            f"{seconds_1 / EPOCHS:.1f} s, accuracy {score_1:.1%} after {EPOCHS}",
            against(stock_seconds / EPOCHS, seconds_1 / EPOCHS, "2x"),
        ),
    ]


def seconds_and_peak_memory(paths):
    extract_features(paths[:16], size=SIZE, cache=False)
    process, peak = psutil.Process(), 0
    with empty_cache(), ThreadPoolExecutor(1) as pool:
        run = pool.submit(timed, lambda: extract_features(paths, size=SIZE))
        while not run.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    return run.result()[0], peak / 1e6


def scaling(paths, labels):
    few = paths[: len(paths) // 10]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as new_processes:
        (few_seconds, few_peak), (seconds, peak) = new_processes.map(seconds_and_peak_memory, [few, paths])
    name = f"{len(paths)} photos against {len(few)}"
    return [
        (f"{name}: time", f"{seconds:.2f} s", f"{seconds / few_seconds:.1f}x as long; target about 10x"),
        (
            f"{name}: peak memory",
            f"{peak:.0f} MB",
            f"{peak - few_peak:+.0f} MB; their features need {(len(paths) - len(few)) * 512 * 4 / 1e6:.0f} MB",
        ),
    ]


PARTS = {part.__name__: part for part in (extraction, large_photos, modes, scaling)}


def measure(part, folder):
    """Rows of (what, measured figure, comparison and target), on photos picked at random."""
    photos = load_photos(folder or "cutouts")
    chosen = np.random.default_rng(0).permutation(len(photos.paths))[: None if part == "scaling" else MOST_PHOTOS]
    paths = [Path(photos.paths[index]) for index in chosen]
    labels = np.unique(photos.labels, return_inverse=True)[1][chosen]
    plain_loop(paths[:8], 0)  # Imports timm and wakes the processor.
    return PARTS[part](paths, labels)
