"""A line of progress that appears only for slow work, and is gone when the work is done."""

from typing import Any

from IPython import get_ipython
from IPython.display import DisplayHandle, display
from tqdm import tqdm


class _NotebookLine:
    """A file for tqdm that shows only its latest line. tqdm's own notebook bar leaves a dead widget when saved."""

    encoding = "utf-8"
    _handle: DisplayHandle | None = None

    def write(self, text: str) -> None:
        line = {"text/plain": text.strip()}
        if self._handle:
            self._handle.update(line, raw=True)
        elif text.strip():
            self._handle = display(line, raw=True, display_id=True)


def progress(description: str, total: int, unit: str = "photo") -> Any:
    """A tqdm bar: use it in a `with` block and call its `update`. Silent when output goes to a file."""
    where = {"file": _NotebookLine(), "ncols": 90} if hasattr(get_ipython(), "kernel") else {"disable": None}
    return tqdm(desc=description, total=total, unit=unit, leave=False, delay=1, mininterval=0.3, **where)
