"""Checks for the exercises. Each module beside the checker describes those of one topic."""

import importlib
import pkgutil

from convbook.exercises.checker import EXERCISES, check

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["EXERCISES", "check"]
