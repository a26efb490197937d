"""One plotting style for the course, and pictures that carry their alternative text."""

import base64
import html
import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from convbook.pixels import COLOUR_MAPS, Scale, as_array, colour_range, ink_on, number_text, palette, to_bytes

# Okabe and Ito's colour-blind-safe eight, with grey for black so that it shows on a dark theme, and two to spare.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#888888", "#c7b800", "#8f5fd0", "#8c6d31"]

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.alpha": 0.3,
    "font.size": 9.5,
    "legend.frameon": False,
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
}


def subplots(rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (7.4, 3), **options: Any) -> Any:
    """`plt.subplots` in the course's style. Finish the figure with `show`."""
    mpl.rcParams.update(STYLE)
    return plt.subplots(rows, columns, figsize=size, **options)


def show(figure: Figure, alt: str) -> None:
    """Display a figure. `alt` says what it shows, for readers who cannot see it."""
    data, metadata = picture_bundle(figure, alt)
    plt.close(figure)
    display(data, metadata=metadata, raw=True)


def show_images(
    images: Mapping[str, Any] | Sequence[Any],
    alt: str,
    *,
    titles: Sequence[str] | None = None,
    scale: Scale | Sequence[Scale] = "grey",
    limit: float | None = None,
    numbers: bool = False,
    columns: int | None = None,
    size: float = 2.5,
) -> None:
    """Display images in rows, each `size` inches wide at most. A mapping's keys are the titles.

    `scale` colours single-channel images, and can differ for each. `limit` is the value at the top of a signed or
    heat scale, which otherwise fits each image.
    """
    if isinstance(images, Mapping):
        titles, images = list(images), list(images.values())
    arrays = [as_array(image) for image in images]
    scales = [scale] * len(arrays) if isinstance(scale, str) else scale
    columns = columns or min(len(arrays), 8)
    rows = -(-len(arrays) // columns)
    width = min(size, 7.6 / columns)
    has_bars = not numbers and any(each != "grey" for each in scales)
    height = width * min(1.2, max(array.shape[0] / array.shape[1] for array in arrays)) + 0.4 * has_bars
    height += 0.1 + 0.17 * max((title.count("\n") + 1 for title in titles or []), default=0)
    figure, grid = subplots(rows, columns, size=(width * columns, height * rows), squeeze=False)
    for axes in grid.flat[len(arrays) :]:
        axes.set_axis_off()
    for axes, array, title, each in zip(grid.flat, arrays, titles or [""] * len(arrays), scales, strict=False):
        drawn = draw_image(axes, array, each, None if each == "grey" else limit, numbers)
        axes.set_title(title, fontsize=9.5 if width > 1.5 else 8, parse_math=False)
        if has_bars and each != "grey":
            figure.colorbar(drawn, cax=axes.inset_axes((0.1, -0.09, 0.8, 0.045)), orientation="horizontal")
    show(figure, alt)


def draw_image(
    axes: Axes, image: Any, scale: Scale = "grey", limit: float | None = None, numbers: bool = False
) -> AxesImage:
    """Draw one image on the axes; with `numbers`, write each value on its pixel."""
    values = as_array(image)
    low, high = colour_range(values, scale, limit)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#bbbbbb")
    if values.ndim == 3:
        return axes.imshow(values.clip(0, 1))
    if numbers:
        colours = palette(scale)[to_bytes(values, low, high)]
        cell_points = 72 / axes.figure.dpi * min(axes.bbox.width / values.shape[1], axes.bbox.height / len(values))
        font = min(10, 1.6 * cell_points / max(2.6, *(len(number_text(value)) for value in values.flat)))
        for row, line in enumerate(values):
            for column, value in enumerate(line):
                ink = ink_on(colours[row, column])
                axes.text(column, row, number_text(value), ha="center", va="center", color=ink, fontsize=font)
    return axes.imshow(values, cmap=COLOUR_MAPS[scale], vmin=low, vmax=high)


def plot_range(axes: Axes, x: Sequence[float], runs: Any, label: str, **style: Any) -> None:
    """A line through the mean of the runs at each x, with their range shaded. `runs` has a row for each x."""
    runs = np.asarray(runs)
    (line,) = axes.plot(x, runs.mean(1), marker="osD^v"[len(axes.lines) % 5], markersize=3.5, label=label, **style)
    axes.fill_between(x, runs.min(1), runs.max(1), color=line.get_color(), alpha=0.2, linewidth=0)


def plot_seeds(axes: Axes, errors: Mapping[str, Sequence[float]], title: str) -> None:
    """A row for each named group of test errors: a dot for each run, and a bar at their mean."""
    for row, group in enumerate(errors.values()):
        axes.plot(group, row + np.linspace(-0.15, 0.15, len(group)), "o", alpha=0.7)  # Fanned out, so that ties show.
        axes.plot(np.mean(group), row, "|", color="black", markersize=20)
    axes.set(yticks=range(len(errors)), yticklabels=list(errors), ylim=(len(errors) - 0.4, -0.6))
    axes.set(xlabel="test error, % (a dot for each seed)", title=title)


def picture_bundle(figure: Figure, alt: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A figure as Jupyter display data and metadata."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    picture = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
    png, jpeg = io.BytesIO(), io.BytesIO()
    picture.save(png, "png")
    picture.save(jpeg, "jpeg", quality=85, subsampling=0)
    # PNG keeps lines crisp; JPEG is for photos, where it keeps the notebook small.
    kind, chosen = ("image/jpeg", jpeg) if jpeg.tell() < 0.7 * png.tell() else ("image/png", png)
    encoded = base64.b64encode(chosen.getvalue()).decode("ascii")
    # JupyterLab gives a plain image output no alternative text, so it gets HTML.
    page = f'<img src="data:{kind};base64,{encoded}" alt="{html.escape(alt)}" style="max-width: 100%">'
    return {kind: encoded, "text/html": page, "text/plain": alt}, {kind: {"alt": alt}}
