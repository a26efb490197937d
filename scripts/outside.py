"""Run lessons in an environment of their own, away from the checkout."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from lessons import ROOT

_EXECUTE = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], as_version=4)
nbclient.NotebookClient(notebook, timeout=900).execute()
nbformat.write(notebook, sys.argv[1])
"""


def newest_wheel() -> Path:
    return max((ROOT / "dist").glob("convbook-*.whl"), key=lambda wheel: wheel.stat().st_mtime)


def make_environment(python: str, folder: Path) -> Path:
    subprocess.run([python, "-m", "venv", folder], check=True)
    return folder / "bin" / "python"


def pip(python: Path, *arguments: object) -> str:
    command = [str(part) for part in (python, "-m", "pip", *arguments)]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stdout[-2000:] + run.stderr[-2000:])
    return run.stdout


def run_notebook(python: Path, notebook: Path, **variables: str) -> None:
    """Run it in its own folder, and stop at an error or a finding that does not hold."""
    environment = os.environ | variables | {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}  # hushes old ipykernel's debugger
    environment["PATH"] = f"{python.parent}{os.pathsep}{environment['PATH']}"
    start = time.perf_counter()
    subprocess.run([python, "-c", _EXECUTE, notebook.name], cwd=notebook.parent, env=environment, check=True)
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    lines = [line for output in outputs for line in output.get("text", [])]
    if failed := [line for line in lines if line.startswith("✗")]:
        sys.exit(f"{notebook.name}: {''.join(failed)}")
    confirmed = sum(line.startswith("✓") for line in lines)
    print(f"{notebook.name}: {confirmed} findings confirmed in {time.perf_counter() - start:.0f} s", flush=True)
    for output in outputs:
        if output.get("name") == "stderr":
            print("  warning:", "".join(output["text"]).strip())
