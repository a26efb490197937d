"""Explore feature vectors: a photo's nearest neighbours, and a map of them all."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.manifold import TSNE
from traitlets import Int, Unicode

from convbook.crops import load_crop
from convbook.images import ImageSource
from convbook.widgets.controls import Choice, Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Chart, Series, Text
from convbook.widgets.views import Gallery, Picture, View

MOST_PHOTOS, MOST_COLOURS, NEIGHBOURS = 500, 12, 6


class FeatureExplorer(Panel):
    """`features` maps a name to a table with one row a photo. Of a large set, an evenly spaced sample is shown."""

    title = "A map of photos by their features, with one photo and those nearest to it."
    photo = Int(0)
    space = Unicode()

    def __init__(
        self, paths: Sequence[ImageSource], labels: Sequence[str], features: Mapping[str, Any], **settings: Any
    ) -> None:
        if {len(labels), *map(len, features.values())} != {len(paths)} or len(paths) < 3:
            raise ValueError("Give at least three photos, with one label and one row of each table for each.")
        self.rows = np.linspace(0, len(paths) - 1, min(len(paths), MOST_PHOTOS)).astype(int)
        self.labels = np.asarray(labels, str)[self.rows]
        self.thumbnail = functools.cache(lambda place: load_crop(paths[self.rows[place]], 128))
        self.similarity, self.maps = {}, {}
        for name, table in features.items():
            z = torch.nn.functional.normalize(torch.as_tensor(table).detach().cpu().float()[self.rows])
            self.similarity[name] = (z @ z.T).fill_diagonal_(-torch.inf).numpy()
            layout = TSNE(perplexity=min(20, (len(z) - 1) / 3), max_iter=500, random_state=0)
            self.maps[name] = layout.fit_transform(z.numpy())
        super().__init__(**{"space": next(iter(features))} | settings)

    def controls(self) -> dict[str, Control]:
        return {"space": Choice("Compare by", list(self.maps)), "photo": Slider("Photo", self.rows.tolist())}

    def draw(self) -> dict[str, View]:
        place = int(np.abs(self.rows - self.photo).argmin())
        similarity, points, label = self.similarity[self.space], self.maps[self.space], self.labels[place]
        nearest = np.argsort(-similarity[place])[: min(NEIGHBOURS, len(points) - 1)]
        # Too many classes for a legend: then only this photo's class stands out.
        kinds = (
            self.labels if len(set(self.labels)) <= MOST_COLOURS else np.where(self.labels == label, label, "others")
        )
        members = {str(kind): np.flatnonzero(kinds == kind) for kind in np.unique(kinds)}

        def pick(series: int, point: int) -> None:
            self.photo = int(self.rows[list(members.values())[series][point]])

        def picture(other: int) -> Picture:
            return Picture(self.thumbnail(other), f"{self.labels[other]}, {similarity[place, other]:.2f}")

        agreeing = (self.labels[similarity.argmax(1)] == self.labels).mean()
        return {
            "photo": Picture(self.thumbnail(place), f"Photo {self.rows[place]}: {label}", width=150),
            "map": Chart(
                [Series(kind, points[places, 0], points[places, 1], line=False) for kind, places in members.items()],
                "Click a point. The wide ring marks this photo, and small ones its neighbours.",
                "t-SNE map: only nearness has meaning",
                "",
                width=590,
                height=320,
                x_text="",
                y_text="",
                rings=[tuple(point) for point in points[[place, *nearest]]],
                on_pick=pick,
            ),
            "nearest": Gallery([picture(other) for other in nearest], "Nearest photos, with their cosine similarity"),
            "summary": Text(
                f"{(self.labels[nearest] == label).sum()} of these {len(nearest)} share its class. "
                f"Of all {len(points)} photos here, {agreeing:.0%} share a class with their nearest neighbour."
            ),
        }
