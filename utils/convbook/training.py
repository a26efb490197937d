"""What fastai needs to train on photos: loaders that read them as the rest of the course does, and some quiet."""

import random
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import fastai.callback.schedule  # noqa: F401 (gives Learner its fit_one_cycle)
import torch
from fastai.callback.core import Callback
from fastai.data.core import DataLoaders
from fastai.data.load import DataLoader
from fastai.learner import Learner

from convbook.bodies import device
from convbook.crops import check_size, load_crop, to_batch
from convbook.images import ImageSource
from convbook.progress import progress


def photo_loaders(
    paths: Sequence[ImageSource],
    targets: Any,
    *parts: Sequence[int],
    size: int = 160,
    batch_size: int = 16,
    augment: bool = True,
    seed: int = 0,
) -> DataLoaders:
    """One fastai loader for each part (the indices of the training photos, then of validation, then of any others).

    A batch is (photos with pixels in 0..1, their targets). The first part is shuffled and, with `augment`, shows a new
    view of each photo in each epoch. The other parts give centre crops, in order.
    """
    check_size(size)
    if len(paths) != len(targets):
        raise ValueError(f"There are {len(paths)} photos but {len(targets)} targets.")
    paths, targets, chance = list(paths), torch.as_tensor(targets), random.Random(seed)

    def loader(part: Sequence[int], training: bool) -> DataLoader:
        def create_batch(rows: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
            # A generator for each photo, so that the order in which threads finish changes nothing.
            chances = [random.Random(chance.random()) if training and augment else None for _ in rows]
            with ThreadPoolExecutor(torch.get_num_threads()) as pool:
                crops = list(pool.map(lambda row, own: load_crop(paths[row], size, own), rows, chances))
            return to_batch(crops), targets[rows]

        rows = [int(row) for row in part]
        batches = DataLoader(rows, bs=batch_size, shuffle=training, device=device(), create_batch=create_batch)
        batches.rng = random.Random(seed)
        return batches

    return DataLoaders(*(loader(part, number == 0) for number, part in enumerate(parts)), device=device())


_SEEDED = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block of code, and make any other such block wait: a widget may train while a cell does."""
    with _SEEDED:
        torch.manual_seed(seed)
        yield


class _ProgressLine(Callback):
    """Shows how far training has got, and leaves nothing behind."""

    def before_fit(self) -> None:
        self.bar = progress("Training", self.n_epoch * len(self.dls.train), "batch")

    def after_step(self) -> None:
        self.bar.update()

    def after_fit(self) -> None:
        self.bar.close()


def quiet(learn: Learner) -> Learner:
    """Swap a Learner's bars and table for one passing line. Each epoch's figures stay in `learn.recorder.values`."""
    learn.remove_cbs([callback for callback in learn.cbs if callback.name in ("progress", _ProgressLine().name)])
    learn.logger = lambda row: None
    return learn.add_cb(_ProgressLine())
