"""The filter explorer: edit a kernel and watch a picture change."""

import inspect
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
import torch.nn.functional as F
import traitlets
from threadpoolctl import ThreadpoolController
from traitlets import Bool, Int

from convbook.images import PHOTOS, load_image, to_tensor
from convbook.pixels import Scale
from convbook.widgets.controls import Button, Choice, Control, Slider, Toggle, Upload
from convbook.widgets.kernels import checked_kernel, preset_kernels, with_weight
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Text
from convbook.widgets.sketch import stroke
from convbook.widgets.views import Cell, Grid, Picture, View, Window

LONGEST_SIDE = 512
# A learner's function is usually a Python loop, which needs seconds for a full photo.
LONGEST_SIDE_FOR_FUNCTION = 64
DRAWING, OWN = "draw on a grid", "your picture"
PLAIN = {"stride": 1, "padding": 0, "dilation": 1}
_THREADS = ThreadpoolController()


class KernelExplorer(Panel):
    """Convolve a grey picture with a kernel that you edit.

    `image` is anything that `load_image` reads, or an H x W tensor. `kernel` is a preset's name or a square of
    numbers. `function(image, kernel)` is your own convolution, to compare with torch's; it also gets `stride`,
    `padding` and `dilation` if it has parameters of those names. Read `image`, `kernel`, `result` and `torch_line`
    at any time; set `image`, `kernel` or any other setting and the widget follows.
    """

    title = "Filter explorer: a picture, an editable kernel, and the result of convolving the two."

    picture = traitlets.Unicode("camera")
    kernel = traitlets.Any()
    stride = Int(1, min=1)
    padding = Int(0, min=0, max=64)
    dilation = Int(1, min=1)
    relu = Bool(False)
    erase = Bool(False)

    def __init__(
        self,
        image: Any = "camera",
        kernel: Any = "vertical edges",
        function: Callable[..., Any] | None = None,
        **settings: Any,
    ) -> None:
        self.function = function
        self._input_view = lru_cache(maxsize=1)(self._new_input_view)
        self.adjustable = [name for name in PLAIN if function is None or name in inspect.signature(function).parameters]
        self.pictures = {DRAWING: F.pad(torch.ones(4, 4), (2, 3, 2, 3))}
        super().__init__(picture=self._keep(image), kernel=kernel, **settings)

    @property
    def image(self) -> torch.Tensor:
        if self.picture not in self.pictures:
            self.pictures[self.picture] = self._grey(self.picture)
        return self.pictures[self.picture]

    @image.setter
    def image(self, image: Any) -> None:
        self.picture = self._keep(image)
        self.refresh()

    @property
    def result(self) -> torch.Tensor:
        return self._activated(self._sums())

    @property
    def torch_line(self) -> str:
        options = "".join(f", {name}={getattr(self, name)}" for name in PLAIN if getattr(self, name) != PLAIN[name])
        call = f"F.conv2d(image[None, None], kernel[None, None]{options})[0, 0]"
        return f"result = {call}.relu()" if self.relu else f"result = {call}"

    def _keep(self, image: Any) -> str:
        if isinstance(image, str) and image in (*PHOTOS, DRAWING):
            return image
        self.pictures[OWN] = self._grey(image)
        return OWN

    def _grey(self, image: Any) -> torch.Tensor:
        longest = LONGEST_SIDE_FOR_FUNCTION if self.function else LONGEST_SIDE
        if isinstance(image, list) or hasattr(image, "shape"):
            grey = torch.as_tensor(image).detach().cpu()
            grey = grey / 255 if grey.dtype == torch.uint8 else grey.float().clone()
            grey = grey.mean(0) if grey.ndim == 3 and len(grey) in (1, 3) else grey
            if grey.ndim != 2 or not grey.numel():
                raise ValueError(f"The image needs the shape H x W, 1 x H x W or 3 x H x W, not {tuple(grey.shape)}.")
        else:
            grey = to_tensor(load_image(image, at_least=longest).convert("L"))[0]
        if max(grey.shape) <= longest:
            return grey
        shape = [max(1, round(side * longest / max(grey.shape))) for side in grey.shape]
        return F.interpolate(grey[None, None], shape, mode="bilinear", antialias=True)[0, 0]

    @traitlets.validate("kernel")
    def _square_of_numbers(self, proposal: Any) -> torch.Tensor:
        if isinstance(proposal.value, str):
            presets = preset_kernels(3 if self.kernel is None else len(self.kernel) | 1)
            if proposal.value not in presets:
                raise ValueError(f"There is no preset {proposal.value!r}. Choose from: {', '.join(presets)}.")
            return presets[proposal.value].clone()
        return checked_kernel(proposal.value)

    def _preset(self) -> str:
        presets = preset_kernels(len(self.kernel))
        return next((name for name, kernel in presets.items() if torch.equal(kernel, self.kernel)), "your own")

    def _resize_kernel(self, size: int) -> None:
        before, after = (size - len(self.kernel)) // 2, (size - len(self.kernel) + 1) // 2
        self.kernel = preset_kernels(size).get(self._preset(), F.pad(self.kernel, (before, after) * 2))

    def _set_weight(self, row: int, column: int, weight: float) -> None:
        self.kernel = with_weight(self.kernel, row, column, weight)

    def _paint(self, start: Cell, end: Cell) -> None:
        start, end = ((row - self.padding, column - self.padding) for row, column in (start, end))
        touched = stroke(self.image.shape, start, end, radius=0.5) >= 0.5
        self.pictures[DRAWING] = self.image.masked_fill(touched, 0 if self.erase else 1)

    def clear(self) -> None:
        self.pictures[DRAWING] = torch.zeros_like(self.pictures[DRAWING])

    def upload(self, photo: Any) -> None:
        self.picture = self._keep(photo)

    def controls(self) -> dict[str, Control]:
        geometry = {
            "stride": Slider("Stride", range(1, 5), width=70),
            "padding": Slider("Padding", range(5), width=70),
            "dilation": Slider("Dilation", range(1, 5), width=70),
        }
        pen = {"erase": Toggle("Erase"), "clear": Button("Clear")} if self.picture == DRAWING else {}
        return {
            "picture": Choice("Picture", list(dict.fromkeys([*PHOTOS, *self.pictures]))),
            "upload": Upload("Upload a photo"),
            "preset": Choice(
                "Preset", list(preset_kernels(3)), value=self._preset(), on_change=lambda v: setattr(self, "kernel", v)
            ),
            "size": Slider("Kernel size", [3, 5, 7], width=70, value=len(self.kernel), on_change=self._resize_kernel),
            **{name: geometry[name] for name in self.adjustable},
            "relu": Toggle("ReLU"),
            **pen,
        }

    def _activated(self, sums: torch.Tensor) -> torch.Tensor:
        return sums.relu() if self.relu else sums

    def _sums(self) -> torch.Tensor:
        span, room = self.dilation * (len(self.kernel) - 1) + 1, min(self.image.shape) + 2 * self.padding
        if span > room:
            raise ValueError(
                f"The window spans {span} pixels, but the padded picture has only {room}. "
                "Lower the dilation or the kernel size, or add padding."
            )
        geometry = {name: getattr(self, name) for name in PLAIN}
        # The same numbers in channels-last layout, where torch convolves a single channel five times as fast.
        batch = self.image[None, :, :, None].permute(0, 3, 1, 2)
        # One thread: a second saves less than it costs, by spinning on a core that the browser needs.
        with _THREADS.limit(limits=1, user_api="openmp"):
            return F.conv2d(batch, self.kernel[None, None], **geometry)[0, 0]

    def _colouring(self, sums: torch.Tensor) -> tuple[Scale, float]:
        if abs(self.kernel.sum() - 1) < 0.02:
            return "grey", 1.0
        # A few strong edges must not wash out the rest, and a power of two holds still while a weight is dragged.
        sample = sums[:: 1 + len(sums) // 64, :: 1 + sums.shape[1] // 64].abs().nan_to_num().flatten()
        typical = float(sample.topk(1 + len(sample) // 32).values[-1])
        return "signed", 2.0 ** math.ceil(math.log2(max(typical, 0.25)))

    def _new_input_view(self, image: torch.Tensor, edits: int, padding: int, width: int) -> Picture:
        """`edits` counts in-place changes to the image, so that the cached view never outlives one."""
        return Picture(
            F.pad(image, [padding] * 4),
            f"Input, {_shape(image)}" + (" + padding" if padding else ""),
            width=width,
            numbers=max(image.shape) + 2 * padding <= 17,
            boxes=[(padding, padding, image.shape[0], image.shape[1])] if padding else [],
            on_draw=self._paint if self.picture == DRAWING else None,
        )

    def draw(self) -> dict[str, View]:
        sums = self._sums()
        result, colouring = self._activated(sums), self._colouring(sums)
        readings = {"sum of products": sums} | ({"after ReLU": result} if self.relu else {})
        size = len(self.kernel)
        width = 190 if self.function else 335 - 10 * size
        source = self._input_view(self.image, self.image._version, self.padding, width)
        padded, small = source.values, source.numbers
        views: dict[str, View] = {
            "input": source,
            "kernel": Grid(self.kernel, "Kernel (edit it)", self._set_weight, width=100 + 20 * size),
            "output": Picture(result, f"Output, {_shape(result)}", *colouring, width=width, numbers=small),
        }
        comparison: dict[str, View] = {}
        if self.function:
            comparison, yours = self._compare(self.function, sums, colouring, small)
            readings |= yours
        window = Window("input", "output", padded, readings, size, self.stride, self.dilation, weights=self.kernel)
        return views | comparison | {"window": window, "code": Text(self.torch_line, code=True)}

    def _compare(
        self, function: Callable[..., Any], sums: torch.Tensor, colouring: tuple[Scale, float], small: bool
    ) -> tuple[dict[str, View], dict[str, torch.Tensor]]:
        """Views of the learner's result, and its values for the read-out."""
        geometry = {name: getattr(self, name) for name in self.adjustable}
        try:
            returned = function(self.image.clone(), self.kernel.clone(), **geometry)
        except Exception as error:
            return {"verdict": Text(f"Your function raised {type(error).__name__}: {error}")}, {}
        if returned is None or returned is ...:
            return {"verdict": Text("Your function returns nothing yet.")}, {}
        if not hasattr(returned, "shape") or tuple(returned.shape) != tuple(sums.shape):
            found = f"the shape {tuple(returned.shape)}" if hasattr(returned, "shape") else type(returned).__name__
            return {"verdict": Text(f"Your function returned {found}; torch gives the shape {tuple(sums.shape)}.")}, {}
        yours = torch.as_tensor(returned).float()
        wrong = ~torch.isclose(yours, sums, rtol=1e-4, atol=1e-5 * max(1.0, float(self.kernel.abs().sum())))
        verdict = f"differs from torch at {int(wrong.sum()):,} of" if wrong.any() else "matches torch at all"
        views: dict[str, View] = {
            "yours": Picture(self._activated(yours), "Your function", *colouring, numbers=small, width=190),
            "difference": Picture(wrong, "Differences, in yellow", "heat", 1, legend=False, width=190),
            "verdict": Text(f"Your function {verdict} {wrong.numel():,} outputs."),
        }
        return views, {"yours": yours}


def _shape(image: torch.Tensor) -> str:
    return " × ".join(map(str, image.shape))
