"""Split data into training, validation and test sets without letting one photo reach two of them."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from convbook.images import UnreadableImage, load_thumbnail
from convbook.progress import progress

PARTS = ("train", "valid", "test")
# Few, since each may hold a whole decoded photo.
THREADS = min(4, os.cpu_count() or 1)


def fingerprints(paths: Iterable[str | os.PathLike[str]]) -> list[np.ndarray | UnreadableImage]:
    """For each file, its brightness and colour (YCbCr) on a 16 x 16 grid, or else what is wrong with it."""

    def fingerprint(path: str | os.PathLike[str]) -> np.ndarray | UnreadableImage:
        try:
            return np.asarray(load_thumbnail(path, 32).reduce(2).convert("YCbCr"))
        except UnreadableImage as error:
            return UnreadableImage(*error.args)  # Without the traceback, which holds on to the decoded pixels.
        except FileNotFoundError:
            return UnreadableImage(str(path), "there is no such file")

    paths, found = list(paths), []
    with ThreadPoolExecutor(THREADS) as pool, progress("Checking photos", len(paths)) as bar:
        for result in pool.map(fingerprint, paths):
            found.append(result)
            bar.update()
    return found


def group_copies(prints: Sequence[np.ndarray]) -> np.ndarray:
    """Group numbers from fingerprints, counted from 0 in order of appearance.

    Copies must agree in every cell, not just on average: different objects on one plain background agree in most.
    """
    if not prints:
        return np.zeros(0, dtype=int)
    numbers: dict[bytes, int] = {}
    number_of = [numbers.setdefault(grid.tobytes(), len(numbers)) for grid in prints]
    grids = np.frombuffer(b"".join(numbers), np.uint8).reshape(-1, 16, 16, 3)

    # A tree over coarser grids proposes a few pairs for each photo, which avoids comparing all with all.
    # Each grid is divided by the most that copies differ there, in levels out of 255.
    coarse_brightness = grids[..., 0].reshape(-1, 8, 2, 8, 2).mean((2, 4)).reshape(-1, 64) / 10
    coarse_colour = (grids.reshape(-1, 4, 4, 4, 4, 3).mean((2, 4)) / (6, 10, 10)).reshape(-1, 48)
    coarse = np.hstack([coarse_brightness, coarse_colour])
    distances, nearest = KDTree(coarse).query(coarse, k=16, p=np.inf, distance_upper_bound=1, workers=THREADS)
    first, rank = np.nonzero(np.isfinite(distances))
    second = nearest[first, rank]

    # Resizing moves edges a little, so the tolerance grows with the photo's contrast.
    brightness = grids[..., 0].reshape(-1, 256).astype(np.int16)
    tolerance = 3 + 0.08 * np.ptp(brightness, axis=1)
    same = np.abs(brightness[first] - brightness[second]).max(1) <= tolerance[first]
    links = coo_array((np.ones(same.sum()), (first[same], second[same])), shape=(len(grids), len(grids)))
    return connected_components(links, directed=False)[1][number_of].astype(int)


def split(
    groups: ArrayLike,
    labels: ArrayLike | None = None,
    parts: ArrayLike | None = None,
    valid: float = 0.2,
    test: float = 0.2,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sorted row numbers for training, validation and testing. Rows of one group always stay together.

    With `labels`, each class is divided in the same shares. With `parts` ("train", "valid" or "test" for each row),
    that division is kept, and a missing part is taken from the training rows. A group found in several parts goes to
    the earliest of them, so that nothing that is scored has been trained or tuned on.
    """
    if min(valid, test) < 0 or valid + test >= 1:
        raise ValueError(f"valid and test must be shares that add up to less than 1, not {valid} and {test}.")
    _, leader, group_of, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    row_labels = np.zeros(len(group_of)) if labels is None else np.asarray(labels)
    row_parts = np.full(len(group_of), "train") if parts is None else np.asarray(parts)
    if not len(group_of) == len(row_labels) == len(row_parts):
        raise ValueError("groups, labels and parts must have one entry for each row.")
    if not np.isin(row_parts, PARTS).all():
        raise ValueError(f"Each entry of parts must be one of {', '.join(PARTS)}.")

    side = np.zeros(len(sizes), dtype=int)
    for number in (2, 1, 0):
        side[group_of[row_parts == PARTS[number]]] = number
    wanted = {number: share for number, share in ((2, test), (1, valid)) if share and number not in side}

    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    for label in np.unique(row_labels[leader]):
        pool = shuffled[(row_labels[leader[shuffled]] == label) & (side[shuffled] == 0)]
        total = sizes[pool].sum()
        for done, (number, share) in enumerate(wanted.items()):
            pool = pool[side[pool] == 0]
            if len(pool) > 1:
                # Leave a group for training and, where there are enough, one for the part still to come.
                spare = max(1, len(pool) - len(wanted) + done)
                side[_fill(pool, sizes, share * total)[:spare]] = number
    for number in (0, *wanted):
        if number not in side:
            raise ValueError(f"There are too few different examples to make a {PARTS[number]} set. Add some more.")
    row_side = side[group_of]
    return np.flatnonzero(row_side == 0), np.flatnonzero(row_side == 1), np.flatnonzero(row_side == 2)


def _fill(pool: np.ndarray, sizes: np.ndarray, room: float) -> list[int]:
    """Groups from the pool, in its order, that come to about `room` rows; at least one."""
    chosen = []
    for group in pool:
        if sizes[group] <= room + 0.5:
            chosen.append(group)
            room -= sizes[group]
    return chosen or [pool[sizes[pool].argmin()]]
