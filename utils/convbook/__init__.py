"""The shared code of convbook, a notebook course on convolutional networks."""

from convbook.findings import finding
from convbook.images import load_image, to_tensor

__all__ = ["finding", "load_image", "to_tensor"]
