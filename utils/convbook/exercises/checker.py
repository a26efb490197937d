"""Run a learner's answer on generated inputs, and show the first one that it gets wrong."""

import copy
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import torch

from convbook.plots import show_images

Case = dict[str, Any]
Cases = Callable[[torch.Generator], Iterable[Case]]
Status = Literal["not attempted", "correct", "wrong"]


def _call(answer: Callable[..., Any], *inputs: Any) -> Any:
    return answer(*inputs)


@dataclass
class Exercise:
    expected: Callable[..., Any]
    cases: Cases
    use: Callable[..., Any]
    tolerance: float


EXERCISES: dict[str, Exercise] = {}


def exercise(cases: Cases, use: Callable[..., Any] = _call, tolerance: float = 1e-4) -> Callable[[Any], Any]:
    """Register the decorated function as the right answer to the exercise of its name.

    `cases(generator)` yields named inputs, smallest first. `use(answer, *inputs)` gets a result out of an answer that
    is not simply a function to call, such as a kernel or a module.
    """

    def register(expected: Callable[..., Any]) -> Callable[..., Any]:
        EXERCISES[expected.__name__] = Exercise(expected, cases, use, tolerance)
        return expected

    return register


@dataclass(repr=False)
class Verdict:
    status: Status
    message: str
    grids: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return self.message

    def _ipython_display_(self) -> None:
        print(self.message)
        if self.grids:
            limit = float(np.abs(_numbers(self.grids["expected"])).max()) or None
            alt = f"Grids of numbers: {', '.join(self.grids)}."
            show_images(self.grids, alt, scale="signed", limit=limit, numbers=True, size=1.9)


def check(name: str, answer: Any) -> Verdict:
    """Judge an answer to the named exercise. A wrong or crashing answer never raises."""
    if name not in EXERCISES:
        raise ValueError(f"There is no exercise {name!r}. There are: {', '.join(EXERCISES)}.")
    task = EXERCISES[name]
    untried = Verdict("not attempted", "○ Not attempted yet. Put your answer in place of the three dots.")
    if answer is None or answer is ...:
        return untried
    cases = list(task.cases(torch.Generator().manual_seed(0)))
    for case in cases:
        expected = task.expected(*copy.deepcopy(case).values())
        try:
            actual = task.use(answer, *copy.deepcopy(case).values())
        except NotImplementedError:
            return untried
        except Exception as error:
            return _wrong(f"Your answer raised {type(error).__name__}: {error}", case | {"expected": expected})
        if case is cases[0] and (actual is None or actual is ...):
            return untried
        if mismatch := _mismatch(expected, actual, task.tolerance):
            return _wrong(mismatch, case | {"expected": expected, "yours": actual})
    return Verdict("correct", f"✓ Correct on all {len(cases)} test inputs.")


def _numbers(value: Any) -> np.ndarray:
    return np.asarray(value.detach().cpu() if isinstance(value, torch.Tensor) else value, dtype=float)


def _mismatch(expected: Any, actual: Any, tolerance: float) -> str:
    if isinstance(expected, str):
        return "" if isinstance(actual, str) and actual == expected else "The answers differ."
    if isinstance(expected, tuple):
        if not isinstance(actual, tuple | list) or len(actual) != len(expected):
            return f"The result should be {len(expected)} values."
        return next(filter(None, (_mismatch(*pair, tolerance) for pair in zip(expected, actual, strict=True))), "")
    wanted = _numbers(expected)
    try:
        found = _numbers(actual)
    except (TypeError, ValueError, RuntimeError):
        return f"The result should be numbers, not {type(actual).__name__}."
    if found.shape != wanted.shape:
        return f"The result has the shape {found.shape}, and should have {wanted.shape}."
    return "" if np.allclose(found, wanted, rtol=tolerance, atol=tolerance) else "The values differ."


def _is_small_grid(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.ndim == 2 and min(value.shape) > 0 and max(value.shape) <= 10


def _wrong(reason: str, shown: Case) -> Verdict:
    drawn = _is_small_grid(shown["expected"])
    grids = {name: value for name, value in shown.items() if drawn and _is_small_grid(value)}
    lines = [f"✗ Not yet. {reason}"]
    for name, value in shown.items():
        if name not in grids:
            text = repr(value)
            lines.append(f"  {name} = {text}" if "\n" not in text else f"  {name} =\n{textwrap.indent(text, '    ')}")
    return Verdict("wrong", "\n".join(lines), grids)


def whole_numbers(generator: torch.Generator, *shape: int, low: int = 0, high: int = 9) -> torch.Tensor:
    """Small whole numbers as floats, so that a learner can redo a failing case by hand."""
    return torch.randint(low, high + 1, shape, generator=generator).float()
