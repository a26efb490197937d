"""Install the course from its wheel and from a git address, and run the lessons that `convbook` copies out."""

import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from lessons import ROOT, SOURCES
from outside import make_environment, newest_wheel, pip, run_notebook


def repeat_each_cell(path: Path) -> None:
    """Learners run cells twice, and a lesson must not mind."""
    notebook = nbformat.read(path, as_version=4)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in code for _ in range(2)]
    nbformat.write(notebook, path)


with tempfile.TemporaryDirectory() as temporary:
    home = Path(temporary)
    python = make_environment(sys.executable, home / "environment")
    for name, source in {"wheel": newest_wheel(), "git": f"git+{ROOT.as_uri()}"}.items():
        print(f"Installing from {name}", flush=True)
        pip(python, "install", "-c", ROOT / "constraints.txt", source)
        subprocess.run([python.parent / "convbook", name, "--copy-only"], cwd=home, check=True)
        for lesson in SOURCES:
            if lesson.name.startswith(tuple(sys.argv[1:]) or ""):
                path = home / name / f"{lesson.stem}.ipynb"
                if name == "git":
                    repeat_each_cell(path)
                run_notebook(python, path, CONVBOOK_CACHE=str(home / f"{name}-cache"))
        pip(python, "uninstall", "--yes", "convbook")
