"""How long a new process takes to import the package."""

import subprocess
import sys

IMPORTS = ["convbook", "convbook.widgets.explorer", "torch", "fastai.vision.all"]


def seconds(module):
    code = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    runs = [subprocess.run([sys.executable, "-c", code], capture_output=True, check=True) for _ in range(3)]
    return min(float(run.stdout) for run in runs)


def measure():
    package, explorer, torch, fastai = map(seconds, IMPORTS)
    yield "`import convbook`", f"{1000 * package:.0f} ms", ""
    yield (
        "Importing the explorer",
        f"{explorer:.1f} s",
        f"torch alone {torch:.1f} s; `fastai.vision.all` {fastai:.1f} s",
    )
