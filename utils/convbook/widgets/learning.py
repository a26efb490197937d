"""A replay of gradient descent on a kernel."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from traitlets import Int

from convbook.widgets.controls import Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Chart, Series, Text
from convbook.widgets.views import Picture, View


class KernelReplay(Panel):
    """Step through the `kernels` and `losses` of a training run, beside the `hidden` kernel and an H x W `image`."""

    title = "A kernel being learned: its weights and output at each step, beside the hidden kernel and the loss."

    step = Int(0, min=0)

    def __init__(
        self, kernels: Sequence[torch.Tensor], losses: Sequence[float], hidden: torch.Tensor, image: torch.Tensor
    ) -> None:
        sane = next((step for step, loss in enumerate(losses) if step and not loss < 1e6 * losses[0]), len(losses))
        self.ending = " The loss blew up, so the replay stops early." if sane < len(losses) else ""
        self.kernels, self.losses, self.hidden, self.image = kernels[:sane], losses[:sane], hidden.clone(), image
        super().__init__()

    def controls(self) -> dict[str, Control]:
        return {"step": Slider("Step", range(len(self.kernels)), width=420)}

    def draw(self) -> dict[str, View]:
        kernel = self.kernels[self.step]
        output, wanted = F.conv2d(self.image[None], torch.stack([kernel, self.hidden])[:, None])
        weight_limit, output_limit = float(self.hidden.abs().max()), float(wanted.abs().max()) / 2
        curve = [Series("", range(len(self.losses)), self.losses)]
        gap = float((kernel - self.hidden).abs().max())
        readout = f"Step {self.step}: loss {self.losses[self.step]:.2g}; the worst weight is off by {gap:.2f}."
        return {
            "kernel": Picture(kernel, "Learned kernel", "signed", weight_limit, numbers=True, width=175),
            "output": Picture(output, "Its output", "signed", output_limit, width=175),
            "hidden": Picture(self.hidden, "Hidden kernel", "signed", weight_limit, numbers=True, width=175),
            "wanted": Picture(wanted, "Wanted output", "signed", output_limit, width=175),
            "loss": Chart(curve, "Loss", "step", "squared error", log_y=True, mark_x=self.step, width=620, height=170),
            "readout": Text(readout + self.ending),
        }
