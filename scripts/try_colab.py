"""Imitate Colab: its Python and package versions, and each lesson alone in a folder, set up by its own first cell."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from lessons import ROOT, SOURCES, read_lesson
from outside import make_environment, newest_wheel, pip, run_notebook

VERSIONS = ROOT / "scripts" / "colab-versions.txt"
# Colab's kernel has imported google.colab before the first cell runs. Here "uploading" copies the wheel in.
STAND_IN = """
import os, shutil, sys, types
files = types.SimpleNamespace(upload=lambda: shutil.copy({wheel!r}, "."), download=os.stat)
sys.modules["google.colab"] = types.SimpleNamespace(files=files)
"""


def run_lessons(python: Path, home: Path, names: tuple[str, ...]) -> None:
    shipped = set(pip(python, "freeze").splitlines())
    for source in (source for source in SOURCES if source.name.startswith(names or "")):
        folder = home / source.stem
        folder.mkdir()
        notebook = read_lesson(source, repository="")
        notebook.cells.insert(0, nbformat.v4.new_code_cell(STAND_IN.format(wheel=str(newest_wheel()))))
        nbformat.write(notebook, folder / f"{source.stem}.ipynb")
        if source is SOURCES[1]:
            shutil.copy(newest_wheel(), folder)  # the other route: the wheel is already in the working folder
        run_notebook(python, folder / f"{source.stem}.ipynb", CONVBOOK_CACHE=str(folder / "cache"))
        installed = set(pip(python, "freeze").splitlines())
        if changed := shipped - installed:
            sys.exit(f"The set-up cell changed {', '.join(changed)}.")
        pip(python, "uninstall", "--yes", "convbook", "pillow-heif")
    print("No shipped package changed version.", flush=True)


def test_widgets(python: Path) -> None:
    """Colab's ipywidgets and anywidget, in JupyterLab, since Colab's own front end cannot be run here."""
    pip(python, "install", "--no-deps", newest_wheel())
    tools = ["jupyterlab>=4", "playwright", "pytest", "nbval", "hypothesis", "jupytext", "pillow-heif"]
    pip(python, "install", "-c", VERSIONS, *tools)
    subprocess.run([python, "-m", "pytest", "-q", "tests/browser"], cwd=ROOT, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print("Installing Colab's versions", flush=True)
        python = make_environment(sys.argv[1], Path(temporary) / "environment")
        pip(python, "install", "-r", VERSIONS, "nbclient")
        run_lessons(python, Path(temporary), tuple(sys.argv[2:]))
        test_widgets(python)
