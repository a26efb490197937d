"""Browse the kernels and feature maps of any torch model with convolutions."""

import contextlib
import copy
from collections.abc import Mapping
from typing import Any

import torch
from PIL import Image
from torch import nn
from traitlets import Int, Unicode, observe

from convbook.crops import centre_crop
from convbook.images import PHOTOS, load_image, to_tensor
from convbook.widgets.controls import Choice, Control, Slider, Upload
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Text
from convbook.widgets.views import Gallery, Picture, View

PAGE = 8
# Training leaves some kernels all but zero. Scaled to their own range, they would look alive.
FAINTEST = 1e-3


def _tile(image: torch.Tensor, caption: str) -> Picture:
    if image.ndim == 3:
        return Picture(image, caption)
    return Picture(image, caption, "signed", max(float(image.abs().max()), FAINTEST), legend=False)


class _Reached(Exception):
    """Ends a forward pass at the chosen layer."""


class LayerBrowser(Panel):
    """Show a copy of `model` at work on named `pictures`: C x H x W tensors, or anything that `load_image` reads.

    Photos are cropped to `size` pixels square, and reach the model with values from 0 to 1, so put any normalisation
    inside it. Read the chosen layer's output from `maps`.
    """

    title = "Inside a network: the kernels of a chosen convolution, and the feature map that each one makes."

    picture = Unicode()
    layer = Unicode()
    first = Int(0, min=0)
    source = Int(0, min=0)

    def __init__(
        self, model: nn.Module, pictures: Mapping[str, Any] | None = None, size: int = 224, **settings: Any
    ) -> None:
        self.model, self.size = copy.deepcopy(model).cpu().float().eval(), size
        self.layers = {
            name or "model": part for name, part in self.model.named_modules() if isinstance(part, nn.Conv2d)
        }
        if not self.layers:
            raise ValueError("The model has no Conv2d layer to look at.")
        self.colours = next(iter(self.layers.values())).in_channels
        self.pictures = {
            name: self._input(each) for name, each in (pictures or {name: name for name in PHOTOS}).items()
        }
        self._last: tuple[torch.Tensor, str, torch.Tensor] | None = None
        super().__init__(**{"picture": next(iter(self.pictures)), "layer": next(iter(self.layers))} | settings)

    def _input(self, picture: Any) -> torch.Tensor:
        if isinstance(picture, torch.Tensor):
            return picture.detach().cpu().float().reshape(-1, *picture.shape[-2:]).clone()
        photo = centre_crop(load_image(picture, at_least=self.size), self.size)
        return to_tensor(photo.convert("L") if self.colours == 1 else photo)

    def upload(self, photo: Image.Image) -> None:
        self.pictures["your photo"] = self._input(photo)
        self.picture = "your photo"

    @observe("layer")
    def _start_at_the_first_channel(self, change: object) -> None:
        self.first = self.source = 0

    @property
    def maps(self) -> torch.Tensor:
        picture = self.pictures[self.picture]
        if self._last and self._last[0] is picture and self._last[1] == self.layer:
            return self._last[2]
        outputs = []

        def keep(layer: nn.Module, inputs: object, output: torch.Tensor) -> None:
            outputs.append(output[0])
            raise _Reached

        layer = self.layers[self.layer]
        with self._lock, layer.register_forward_hook(keep), torch.no_grad(), contextlib.suppress(_Reached):
            self.model(picture[None].clone())
        if not outputs:
            raise ValueError(f"The model never uses the layer {self.layer}.")
        self._last = picture, self.layer, outputs[0]
        return outputs[0]

    def _in_colour(self) -> bool:
        return self.layer == next(iter(self.layers)) and self.layers[self.layer].weight.shape[1] == 3

    def controls(self) -> dict[str, Control]:
        outputs, inputs = self.layers[self.layer].weight.shape[:2]
        one_grid = inputs == 1 or self._in_colour()
        return {
            "picture": Choice("Picture", list(self.pictures)),
            **({"upload": Upload("Upload a photo")} if self.colours in (1, 3) else {}),
            "layer": Choice("Layer", list(self.layers)),
            "first": Slider("More kernels", range(0, outputs, PAGE), f"from {{}} of {outputs}"),
            **({} if one_grid else {"source": Slider("Weights on input channel", range(inputs))}),
        }

    def draw(self) -> dict[str, View]:
        picture, weights, maps = self.pictures[self.picture], self.layers[self.layer].weight.detach(), self.maps
        shown = range(self.first, min(self.first + PAGE, len(weights)))
        if self._in_colour():
            kernels = [0.5 + weights[n] / (2 * weights[n].abs().max()).clamp(min=FAINTEST) for n in shown]
        else:
            kernels = [weights[n, self.source] for n in shown]

        def row(images: list[torch.Tensor], caption: str) -> Gallery:
            return Gallery([_tile(each, str(n)) for n, each in zip(shown, images, strict=True)], caption, PAGE)

        outputs, inputs, *side = weights.shape
        about = (
            f"{outputs} kernels of {inputs} × {side[0]} × {side[1]} weights make {outputs} feature maps of "
            f"{maps.shape[1]} × {maps.shape[2]}.\nEach picture below is scaled to its own range."
        )
        return {
            "input": Picture(picture if len(picture) == 3 else picture[0], "Input", width=140, legend=False),
            "about": Text(about, width=560),
            "kernels": row(kernels, "Kernels" if inputs == 1 or self._in_colour() else "One grid of each kernel"),
            "maps": row([maps[n] for n in shown], "Their feature maps, before any BatchNorm or ReLU"),
        }
