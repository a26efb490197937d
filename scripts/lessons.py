"""Turn a lesson's source into notebook cells, with the Colab set-up that every lesson shares."""

import hashlib
import json
import re
import tomllib
from pathlib import Path

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

ROOT = Path(__file__).resolve().parents[1]
SOURCES = sorted((ROOT / "notebooks" / "source").glob("[0-9]*.py"))
REPOSITORY = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["convbook"]["repository"]

_SET_UP = """\
# @title Set-up for Colab (does nothing anywhere else)
import sys

if "google.colab" in sys.modules:
    import importlib.metadata
    import subprocess

    def pip_install(*arguments):
        run = subprocess.run([sys.executable, "-m", "pip", "install", *arguments], capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(run.stderr)

    if not any(importlib.metadata.distributions(name="convbook")):
{find_course}
        # Colab ships everything else that the course needs, and none of it is upgraded.
        pip_install("pillow-heif", "pillow==" + importlib.metadata.version("pillow"))
        pip_install("--no-deps", course)
        importlib.invalidate_caches()
    print("convbook is ready.")"""

_FROM_WHEEL = """\
        from pathlib import Path

        from google.colab import files

        if not any(Path().glob("convbook-*.whl")):
            print("The course has no public address yet. Upload the convbook-….whl file that `make dist` builds.")
            files.upload()
        wheels = list(Path().glob("convbook-*.whl"))
        if not wheels:
            raise FileNotFoundError("No convbook-….whl file was uploaded. Run this cell again and choose it.")
        course = str(max(wheels, key=lambda wheel: wheel.stat().st_mtime).resolve())"""


def notebook_path(source: Path) -> Path:
    return source.parents[1] / f"{source.stem}.ipynb"


def set_up_code(repository: str) -> str:
    return _SET_UP.format(
        find_course=f"        course = {json.dumps('git+' + repository)}" if repository else _FROM_WHEEL
    )


def colab_badge(repository: str, source: Path) -> str:
    """Empty unless the repository is on GitHub, the only host from which Colab opens notebooks."""
    on_github = re.fullmatch(r"https://github\.com/(.+?)(?:\.git)?/?", repository)
    if not on_github:
        return ""
    address = f"https://colab.research.google.com/github/{on_github[1]}/blob/main/notebooks/{source.stem}.ipynb"
    return f"[![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)]({address})"


def fingerprint(notebook: NotebookNode) -> str:
    """Changes with a cell's text or tags, and not with its outputs."""
    cells = [(cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in notebook.cells]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:16]


def read_lesson(source: Path, repository: str = REPOSITORY) -> NotebookNode:
    """The lesson's cells, not yet run."""
    title, *body = jupytext.read(source, fmt="py:percent").cells
    if badge := colab_badge(repository, source):
        title.source += f"\n\n{badge}"
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}}
    cells = [title, new_code_cell(set_up_code(repository), metadata=folded), *body]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
        cell.metadata.pop("lines_to_next_cell", None)
    notebook = new_notebook(cells=cells)
    notebook.metadata.kernelspec = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    notebook.metadata.convbook = {"built_from": fingerprint(notebook)}
    return notebook
