"""Design a small CNN, and see each layer's shape, parameters and receptive field."""

from collections.abc import Iterator
from typing import NamedTuple

from torch import nn
from traitlets import Enum, Int

from convbook.widgets.controls import Choice, Control, Slider
from convbook.widgets.panel import Panel
from convbook.widgets.readouts import Table, Text
from convbook.widgets.views import View

SHRINKS = ("stride 2", "max pooling", "nothing")
HEADS = ("pooled", "dense")
CLASSES, MOST_CHANNELS = 10, 64


class Block(NamedTuple):
    inputs: int
    channels: int
    side: int
    field: int
    parameters: int


class CnnDesigner(Panel):
    """A classifier for grey pictures: blocks of convolution, BatchNorm and ReLU, then a head. `model()` builds it."""

    title = "A table of a network's layers, with the output shape, parameters and receptive field of each."

    side = Int(28, min=1)
    blocks = Int(4, min=1)
    channels = Int(16, min=1)
    kernel_size = Enum((1, 3, 5, 7), default_value=3)
    shrink = Enum(SHRINKS, default_value="stride 2")
    head = Enum(HEADS, default_value="pooled")

    def plan(self) -> Iterator[Block]:
        channels, side, field, step = 1, self.side, 1, 1
        for number in range(self.blocks):
            inputs, channels = channels, min(self.channels * 2**number, max(self.channels, MOST_CHANNELS))
            field += step * (self.kernel_size - 1 + (self.shrink == "max pooling"))
            if self.shrink != "nothing":
                if side == 1 and self.shrink == "max pooling":
                    raise ValueError(f"Block {number + 1} cannot pool a 1 × 1 map. Use fewer blocks or a larger image.")
                side, step = (side + (self.shrink == "stride 2")) // 2, 2 * step
            yield Block(inputs, channels, side, field, channels * (inputs * self.kernel_size**2 + 2))

    def _head_inputs(self, last: Block) -> int:
        return last.channels * (last.side**2 if self.head == "dense" else 1)

    def model(self) -> nn.Sequential:
        """The design as an untrained torch model."""
        plan, layers = list(self.plan()), []
        for block in plan:
            stride = 2 if self.shrink == "stride 2" else 1
            conv = nn.Conv2d(block.inputs, block.channels, self.kernel_size, stride, self.kernel_size // 2, bias=False)
            pool = [nn.MaxPool2d(2)] if self.shrink == "max pooling" else []
            layers.append(nn.Sequential(conv, nn.BatchNorm2d(block.channels), nn.ReLU(), *pool))
        pooling = [nn.AdaptiveAvgPool2d(1)] if self.head == "pooled" else []
        head = nn.Sequential(*pooling, nn.Flatten(), nn.Linear(self._head_inputs(plan[-1]), CLASSES))
        return nn.Sequential(*layers, head)

    def controls(self) -> dict[str, Control]:
        return {
            "side": Slider("Image side", [14, 28, 56, 112, 224], width=80),
            "blocks": Slider("Blocks", range(1, 7), width=80),
            "channels": Slider("First channels", [4, 8, 16, 32, 64], width=80),
            "kernel_size": Slider("Kernel size", [1, 3, 5, 7], width=80),
            "shrink": Choice("Shrink by", SHRINKS),
            "head": Choice("Head", HEADS),
        }

    def draw(self) -> dict[str, View]:
        plan = list(self.plan())
        in_head = CLASSES * (self._head_inputs(plan[-1]) + 1)
        total = in_head + sum(block.parameters for block in plan)
        rows = [
            ["input", f"1 × {self.side} × {self.side}", "", ""],
            *(
                [f"block {n}", f"{b.channels} × {b.side} × {b.side}", f"{b.parameters:,}", f"{b.field} px"]
                for n, b in enumerate(plan, 1)
            ),
            [f"{self.head} head", str(CLASSES), f"{in_head:,}", ""],
        ]
        reach = "spans" if plan[-1].field >= self.side else f"covers {plan[-1].field / self.side:.0%} of"
        return {
            "layers": Table(["Layer", "Channels × rows × columns", "Parameters", "Receptive field"], rows),
            "readout": Text(
                f"{total:,} parameters, {in_head / total:.0%} of them in the head. "
                f"The last block's receptive field {reach} the image's width."
            ),
        }
