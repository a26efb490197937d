"""Run the benchmarks, and print one table. Close other programs first."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version

from benchmarks import course, explorer, listings, start_up, transfer

parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("--photos", help="a folder with one subfolder a class; by default, the bundled photos")
parser.add_argument("parts", nargs="*")
arguments = parser.parse_args()
parts = {
    "explorer": explorer.measure,
    "course": course.measure,
    "imports": start_up.measure,
    **{name: lambda name=name: transfer.measure(name, arguments.photos) for name in transfer.PARTS},
    "listings": listings.measure,
}
if unknown := set(arguments.parts) - set(parts):
    parser.error(f"There is no part {unknown.pop()}. Choose from: {', '.join(parts)}.")

versions = ", ".join(f"{name} {version(name)}" for name in ["torch", "fastai", "jupyterlab", "ipywidgets"])
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}\n")
print("| What | Measured | Comparison |\n|---|---|---|")
with tempfile.TemporaryDirectory() as empty_cache:
    os.environ["CONVBOOK_CACHE"] = empty_cache
    for name in arguments.parts or parts:
        for row in parts[name]():
            print("|", " | ".join(row), "|", flush=True)
