"""Dropout as random draws against a threshold."""

from typing import Any

import torch
from traitlets import Bool, Float, Int

from convbook.pixels import Scale
from convbook.widgets.controls import Button, Control, Slider, Toggle
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Text
from convbook.widgets.views import Gallery, Picture, View


class DropoutExplorer(Panel):
    """Drop values from `maps`, a small C x H x W tensor. Read `draws`, `mask` and `result` at any time."""

    title = "Dropout: feature maps, a random draw for each value, the mask that the draws give, and the result."

    p = Float(0.5, min=0, max=0.99)
    training = Bool(True)
    rescale = Bool(True)
    whole_channels = Bool(False)
    seed = Int(0)

    def __init__(self, maps: Any, **settings: Any) -> None:
        self.maps = torch.as_tensor(maps).detach().cpu().float().clone()
        if self.maps.ndim != 3 or max(self.maps.shape) > 8:
            raise ValueError("The maps must be C x H x W, with none of the three over 8.")
        super().__init__(**settings)

    @property
    def draws(self) -> torch.Tensor:
        shape = (len(self.maps), 1, 1) if self.whole_channels else self.maps.shape
        # Whole hundredths, so that the number on show is the one that meets the threshold.
        hundredths = torch.randint(100, shape, generator=torch.Generator().manual_seed(self.seed))
        return (hundredths.double() / 100).expand_as(self.maps)

    @property
    def mask(self) -> torch.Tensor:
        if not self.training:
            return torch.ones_like(self.maps)
        return (self.draws >= self.p) / (1 - self.p if self.rescale else 1)

    @property
    def result(self) -> torch.Tensor:
        return self.maps * self.mask

    def draw_again(self) -> None:
        self.seed += 1

    def controls(self) -> dict[str, Control]:
        return {
            "p": Slider("Threshold p", [step / 20 for step in range(19)], "{:.2f}", width=150),
            "training": Toggle("Training mode"),
            "rescale": Toggle("Rescale"),
            "whole_channels": Toggle("Whole channels"),
            "draw_again": Button("Draw again"),
        }

    def draw(self) -> dict[str, View]:
        mask, result, limit = self.mask, self.result, 2 * float(self.maps.abs().max()) or 1

        def channels(maps: torch.Tensor, caption: str, scale: Scale, limit: float) -> Gallery:
            pictures = [Picture(each, "", scale, limit, numbers=True, legend=False) for each in maps]
            return Gallery(pictures, caption, len(maps), width=410)

        survivor = "1 / (1 − p)" if self.rescale else "1"
        rule = f"0 if the draw is below p, else {survivor}" if self.training else "all ones in evaluation mode"
        usual = self.maps.mean() * (1 - self.p if self.training and not self.rescale else 1)
        return {
            "input": channels(self.maps, f"1. Input: {len(self.maps)} channels", "signed", limit),
            "draws": channels(self.draws, "2. Random draws" + ("" if self.training else " (unused)"), "grey", 1),
            "mask": channels(mask, f"3. Mask: {rule}", "grey", float(mask.max()) or 1),
            "output": channels(result, "4. Output = input × mask", "signed", limit),
            "readout": Text(
                f"{int((mask == 0).sum())} of {mask.numel()} values dropped. "
                f"The mean was {self.maps.mean():.2f}, and is now {result.mean():.2f}. "
                f"Over many draws it would be {usual:.2f}."
            ),
        }
