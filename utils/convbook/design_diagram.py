"""A diagram of a network that takes a photo and a row of a table."""

import itertools
from collections.abc import Sequence

from convbook.plots import COLOURS, show, subplots


def show_design(photo: Sequence[str], table: Sequence[str], joined: Sequence[str]) -> None:
    """Draw two rows of labelled boxes that meet in a third."""
    meeting = max(len(photo), len(table))
    figure, axes = subplots(size=(7.4, 1.7))
    axes.set(xlim=(-0.5, meeting + len(joined) - 0.5), ylim=(-0.95, 0.95))
    axes.set_axis_off()

    def boxes(labels: Sequence[str], start: int, height: float, colour: str) -> list:
        style = {"boxstyle": "round,pad=0.45", "facecolor": f"{colour}30", "edgecolor": colour}
        return [
            axes.text(column, height, label, ha="center", va="center", fontsize=9, bbox=style)
            for column, label in enumerate(labels, start)
        ]

    head = boxes(joined, meeting, 0, COLOURS[2])
    for row in (boxes(photo, 0, 0.5, COLOURS[0]) + head[:1], boxes(table, 0, -0.5, COLOURS[1]) + head):
        for source, target in itertools.pairwise(row):
            arrow = {"arrowstyle": "->", "color": "#555555", "shrinkA": 5, "shrinkB": 5}
            axes.annotate("", (0, 0.5), (1, 0.5), xycoords=target, textcoords=source, arrowprops=arrow)
    paths = [", then ".join(labels).replace("\n", " ") for labels in (photo, table, joined)]
    show(figure, "A diagram. One path: {}. Another: {}. They meet in: {}.".format(*paths))
