"""Augmented copies of a photo, and how far each moves its feature vector."""

import functools
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from traitlets import Float, Int

from convbook.bodies import DEFAULT_BODY, FrozenBody, device
from convbook.crops import augment, centre_crop, to_batch
from convbook.features import extract_features
from convbook.images import ImageSource, load_image
from convbook.widgets.controls import Button, Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Bars, Text
from convbook.widgets.views import Gallery, Picture, View

COPIES = 4
Augmentation = Callable[[Image.Image, int, random.Random, float], Image.Image]


class AugmentationExplorer(Panel):
    """`function(photo, size, chance, strength)` makes one copy, drawing its random numbers from `chance`."""

    title = "A photo and augmented copies of it, with bars for how far each copy's features are from the original's."
    photo = Int(0)
    strength = Float(1.0, min=0, max=4)
    seed = Int(0)

    def __init__(
        self,
        paths: Sequence[ImageSource],
        labels: Sequence[str],
        body: str = DEFAULT_BODY,
        size: int = 160,
        function: Augmentation = augment,
        **settings: Any,
    ) -> None:
        if len(paths) != len(labels):
            raise ValueError(f"There are {len(paths)} photos but {len(labels)} labels.")
        self.labels, self.size, self.function = np.asarray(labels, str), size, function
        self.z, self.body = extract_features(paths, body, size), FrozenBody(body, size)
        self.load = functools.lru_cache(1)(lambda photo: load_image(paths[photo], at_least=2 * size))
        super().__init__(**settings)

    def controls(self) -> dict[str, Control]:
        return {
            "photo": Slider("Photo", range(len(self.labels))),
            "strength": Slider("Strength", [n / 2 for n in range(9)], "{:.1f}"),
            "shuffle": Button("New copies"),
        }

    def shuffle(self) -> None:
        self.seed += 1

    def draw(self) -> dict[str, View]:
        photo, z, label = self.load(self.photo), self.z[self.photo], self.labels[self.photo]
        chance = random.Random(self.seed)
        copies = [self.function(photo.copy(), self.size, chance, self.strength) for _ in range(COPIES)]
        if not all(isinstance(copy, Image.Image) for copy in copies):
            raise ValueError("The function must return a PIL image.")
        copies = [centre_crop(load_image(copy), self.size) for copy in copies]
        moved = (1 - torch.cosine_similarity(self.body(to_batch(copies).to(device())).cpu(), z[None])).clamp(min=0)

        bars = {f"copy {number}": distance for number, distance in enumerate(moved.tolist(), 1)}
        pictures = [Picture(centre_crop(photo, self.size), f"original: {label}"), *map(Picture, copies, bars)]
        others, alike = 1 - torch.cosine_similarity(self.z, z[None]), self.labels == label
        classmates = alike & (np.arange(len(alike)) != self.photo)
        for name, rows in {"its class, mean": classmates, "other classes, mean": ~alike}.items():
            if rows.any():
                bars[name] = others[rows].mean().item()
        return {
            "copies": Gallery(pictures, columns=COPIES + 1),
            "distances": Bars(bars, "Distance from the original's z (1 − cosine similarity)", limit=0.6, width=560),
            "summary": Text(f"On average a copy's z is {moved.mean():.2f} from the original's."),
        }
