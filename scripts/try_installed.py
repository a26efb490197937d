"""Install the course from its wheel and from a git address, and run the lessons that `convbook` copies out."""

import subprocess
import sys
import tempfile
from pathlib import Path

from lessons import ROOT, SOURCES
from outside import make_environment, newest_wheel, pip, run_notebook

with tempfile.TemporaryDirectory() as temporary:
    home = Path(temporary)
    python = make_environment(sys.executable, home / "environment")
    for name, source in {"wheel": newest_wheel(), "git": f"git+{ROOT.as_uri()}"}.items():
        print(f"Installing from {name}", flush=True)
        pip(python, "install", "-c", ROOT / "constraints.txt", source)
        subprocess.run([python.parent / "convbook", name, "--copy-only"], cwd=home, check=True)
        for lesson in SOURCES:
            if lesson.name.startswith(tuple(sys.argv[1:]) or ""):
                run_notebook(python, home / name / f"{lesson.stem}.ipynb", CONVBOOK_CACHE=str(home / f"{name}-cache"))
        pip(python, "uninstall", "--yes", "convbook")
