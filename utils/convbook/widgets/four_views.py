"""One small convolution as a window, as equations, as a matrix and as unfolded patches."""

from typing import Any

import torch
import torch.nn.functional as F
import traitlets
from traitlets import Int

from convbook.pixels import number_text
from convbook.widgets.controls import Control, Slider
from convbook.widgets.kernels import checked_kernel, with_weight
from convbook.widgets.panel import Panel
from convbook.widgets.views import Grid, Picture, View, Window

LONGEST_SIDE = 6
MOST_ROWS_WITH_NUMBERS = 25


class FourViews(Panel):
    """Convolve a small H x W `image` with a square `kernel`. Read `kernel`, `matrix` and `patches` at any time."""

    title = "One convolution, four ways: a sliding window, equations, a sparse matrix, and unfolded patches."

    kernel = traitlets.Any()
    stride = Int(1, min=1)
    padding = Int(0, min=0, max=2)

    def __init__(self, image: Any, kernel: Any, **settings: Any) -> None:
        self.image = torch.as_tensor(image).float().clone()
        if self.image.ndim != 2 or max(self.image.shape) > LONGEST_SIDE:
            raise ValueError(f"The image must be H x W, with no side over {LONGEST_SIDE}, for its matrix to fit.")
        super().__init__(kernel=kernel, **settings)

    @traitlets.validate("kernel")
    def _square_of_numbers(self, proposal: Any) -> torch.Tensor:
        return checked_kernel(proposal.value)

    @property
    def patches(self) -> torch.Tensor:
        return self._unfolded(self.image)

    @property
    def matrix(self) -> torch.Tensor:
        return (self._pixel_numbers()[:, :, None] == torch.arange(self.image.numel())).float().mT @ self.kernel.ravel()

    def _unfolded(self, image: torch.Tensor) -> torch.Tensor:
        return F.unfold(image[None], len(self.kernel), stride=self.stride, padding=self.padding).T

    def _pixel_numbers(self) -> torch.Tensor:
        """For each output and weight, the number of the pixel under that weight. Padding is -1."""
        return self._unfolded(torch.arange(1.0, self.image.numel() + 1).view(self.image.shape)).long() - 1

    def _equations(self, output: torch.Tensor) -> list[str]:
        weights, lines = [number_text(weight) for weight in self.kernel.ravel().tolist()], []
        for number, (pixels, value) in enumerate(zip(self._pixel_numbers().tolist(), output.ravel(), strict=True)):
            terms = [f"{weight}·x{pixel}" for weight, pixel in zip(weights, pixels, strict=True) if pixel >= 0]
            total = " + ".join(terms).replace("+ −", "− ") or "padding alone"
            lines.append(f"y{number} = {total} = {number_text(value)}")
        return lines

    def _set_weight(self, row: int, column: int, weight: float) -> None:
        self.kernel = with_weight(self.kernel, row, column, weight)

    def controls(self) -> dict[str, Control]:
        return {"stride": Slider("Stride", range(1, 4)), "padding": Slider("Padding", range(3))}

    def draw(self) -> dict[str, View]:
        padded, size, patches = F.pad(self.image, [self.padding] * 4), len(self.kernel), self.patches
        output = F.conv2d(padded[None], self.kernel[None, None], stride=self.stride)[0]
        brightest, numbers = float(self.image.max()) or 1, len(patches) <= MOST_ROWS_WITH_NUMBERS
        border = [(self.padding, self.padding, *self.image.shape)] if self.padding else []
        options: dict[str, Any] = {"numbers": True, "legend": False, "width": 190}
        by_row: dict[str, Any] = {"numbers": numbers, "legend": False}
        return {
            "input": Picture(padded, "Input x", limit=brightest, boxes=border, **options),  # type: ignore[arg-type]
            "kernel": Grid(self.kernel, "Kernel (edit it)", self._set_weight, width=130, step=1),
            "output": Picture(output, "Output y (point at it)", "signed", **options),
            "window": Window(
                "input",
                "output",
                padded,
                {"y": output},
                size,
                self.stride,
                weights=self.kernel,
                lines=self._equations(output),
                row_views=["matrix", "patches"],
            ),
            "matrix": Picture(self.matrix, "Matrix: a column for each pixel", "signed", width=400, **by_row),
            "patches": Picture(patches, "Patches", limit=brightest, width=25 * size**2, **by_row),
        }
