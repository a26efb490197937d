"""A widget's views as one matplotlib figure, for viewers that have no kernel."""

import textwrap
from collections.abc import Mapping

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from convbook.plots import STYLE, draw_image
from convbook.widgets.readouts import Bars, Chart, Table, Text
from convbook.widgets.views import FULL_WIDTH, Gallery, Grid, Picture, View, Window

_CAPTION_HEIGHT = 36
_LINE_HEIGHT = 17


def draw_still(views: Mapping[str, View], problem: str) -> Figure:
    rows: list[list[View]] = [[Text(problem or "A still picture. Run this cell to use the widget.")]]
    for view in views.values():
        if isinstance(view, Window):
            continue
        widths = [other.width for other in [*rows[-1], view]]
        if 0.8 * sum(widths) > FULL_WIDTH or max(widths) >= FULL_WIDTH:
            rows.append([])
        rows[-1].append(view)
    heights = [max(_height(view) for view in row) for row in rows]
    with mpl.rc_context(STYLE | {"font.size": 8, "axes.titlesize": 8, "text.parse_math": False}):
        figure = Figure(figsize=(FULL_WIDTH / 100, sum(heights) / 100))
        figure.set_layout_engine("none")
        top = 1.0
        for row, height in zip(rows, heights, strict=True):
            left, row_width = 0.0, max(FULL_WIDTH, sum(view.width for view in row))
            for view in row:
                side, above, below = _margins(view)
                box = (side, below, view.width - side - 12, height - above - below)
                x, y, wide, tall = (
                    box[0] / row_width,
                    box[1] / sum(heights),
                    box[2] / row_width,
                    box[3] / sum(heights),
                )
                _draw(figure.add_axes((left + x, top - height / sum(heights) + y, wide, tall)), view)
                left += view.width / row_width
            top -= height / sum(heights)
    return figure


def _wrapped(text: str, width: float) -> str:
    return "\n".join(textwrap.fill(line, max(8, int(width / 7))) for line in text.splitlines())


def _margins(view: View) -> tuple[int, int, int]:
    """The room to leave on the left, above and below."""
    if isinstance(view, Text):
        return 6, 3, 0
    return {Chart: (60, _CAPTION_HEIGHT, 40), Bars: (140, _CAPTION_HEIGHT, 6)}.get(type(view), (6, _CAPTION_HEIGHT, 6))


def _height(view: View) -> float:
    match view:
        case Text():
            return _LINE_HEIGHT * (_wrapped(view.text, view.width).count("\n") + 1.3)
        case Picture():
            body = min(360, view.width * view.values.shape[0] / view.values.shape[1])
        case Gallery():
            body = -(-len(view.pictures) // view.columns) * (view.width / view.columns + 20)
        case Chart():
            body = view.height
        case Bars():
            body = _LINE_HEIGHT * (len(view.values) + 1)
        case Table():
            body = _LINE_HEIGHT * (len(view.rows) + 2)
        case _:
            body = view.width
    return _CAPTION_HEIGHT + max(body, _LINE_HEIGHT)


def _draw(axes: Axes, view: View) -> None:
    axes.set_title(_wrapped(getattr(view, "caption", ""), view.width - _margins(view)[0]), loc="left", pad=3)
    axes.set_anchor("NW")
    if isinstance(view, Text | Table | Gallery):
        axes.set_axis_off()
    match view:
        case Picture():
            draw_image(axes, view.values, view.scale, view.high, view.numbers)
            for top, left, height, width in view.boxes:
                axes.add_patch(Rectangle((left - 0.5, top - 0.5), width, height, fill=False, color="#56b4e9", ls="--"))
            for row, column in view.rings:
                axes.add_patch(Circle((column, row), 0.42, fill=False, color="black"))
        case Grid():
            draw_image(axes, view.values, "signed", None, numbers=True)
        case Gallery():
            rows = -(-len(view.pictures) // view.columns)
            for number, picture in enumerate(view.pictures):
                row, column = divmod(number, view.columns)
                box = (column / view.columns, 1 - (row + 1) / rows, 0.94 / view.columns, 0.76 / rows)
                small = axes.inset_axes(box)
                draw_image(small, picture.values, picture.scale, picture.high, picture.numbers)
                small.set_title(_wrapped(picture.caption, 1.2 * view.width / view.columns), fontsize=7, pad=2)
        case Text():
            axes.text(0, 1, _wrapped(view.text, view.width), va="top", family="monospace" if view.code else None)
        case Table():
            cells = [list(view.header), *view.describe()["rows"]]
            axes.table(cells, bbox=mpl.transforms.Bbox.unit(), edges="horizontal")
        case Bars():
            colours = [view.colour(label) for label in view.values]
            bars = axes.barh(list(view.values), list(view.values.values()), color=colours)
            axes.bar_label(bars, [view.text.format(value) for value in view.values.values()], padding=2)
            axes.set(xlim=(0, 1.3 * (view.limit or max(view.values.values(), default=0) or 1)), xticks=[])
            axes.invert_yaxis()
            axes.grid(False)
        case Chart():
            _draw_chart(axes, view)


def _draw_chart(axes: Axes, chart: Chart) -> None:
    for series in chart.series:
        (line,) = axes.plot(series.x, series.y, "-" if series.line else ".", label=series.label)
        if series.low is not None:
            axes.fill_between(series.x, series.low, series.high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=chart.x_limits, ylim=chart.y_limits)
    axes.minorticks_off()
    axes.xaxis.set_major_formatter(lambda value, _: chart.x_text.format(value))
    axes.yaxis.set_major_formatter(lambda value, _: chart.y_text.format(value))
    for number, ring in enumerate(chart.rings):
        axes.plot(*ring, "o", color="black", fillstyle="none", markersize=9 if number else 17)
    if chart.mark_x is not None:
        axes.axvline(chart.mark_x, color="black", linewidth=1)
    if any(series.label for series in chart.series):
        axes.legend(fontsize=7)
