"""The shared code of convbook, a notebook course on convolutional networks."""

import importlib
import warnings
from typing import Any

# Each name is imported on first use, so that a lesson pays only for the libraries that it needs.
_HOMES = {
    "extract_features": "features",
    "finding": "findings",
    "load_image": "images",
    "load_listings": "listings",
    "load_model": "saving",
    "load_photos": "photos",
    "save_model": "saving",
    "to_tensor": "images",
    "write_spreadsheet": "spreadsheet",
}
__all__ = list(_HOMES)

# Importing fastai sets this off, and no learner can do anything about it.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'convbook' has no attribute {name!r}")
    return getattr(importlib.import_module(f"convbook.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
