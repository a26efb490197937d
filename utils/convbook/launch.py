"""The `convbook` command: copy the lessons to a folder, and open JupyterLab there."""

import argparse
import os
import sys
from pathlib import Path

from convbook.folders import LESSONS


def copy_lessons(folder: Path) -> list[Path]:
    """Copy the lessons that the folder lacks, and return those. A file that is already there is never touched."""
    folder.mkdir(parents=True, exist_ok=True)
    copied = []
    for lesson in sorted(LESSONS.glob("0*.ipynb")):
        content = lesson.read_bytes()
        try:
            with (folder / lesson.name).open("xb") as copy:
                copy.write(content)
        except FileExistsError:
            continue
        copied.append(folder / lesson.name)
    return copied


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="convbook",
        description="Copy the lessons to FOLDER, never over a file that is there, and open JupyterLab.",
        epilog="Other options go to JupyterLab. Write them with an equals sign, as in --port=9000.",
    )
    parser.add_argument("folder", metavar="FOLDER", nargs="?", type=Path, default=Path("convbook-lessons"))
    parser.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")
    options, for_jupyter = parser.parse_known_args(arguments)
    folder = options.folder.expanduser().resolve()
    try:
        copied = copy_lessons(folder)
    except OSError as error:
        sys.exit(f"Cannot put the lessons in {folder}: {error.strerror}.")
    print(f"The lessons are in {folder} ({len(copied)} copied; those already there were kept).", flush=True)
    if options.copy_only:
        return

    from jupyterlab.labapp import LabApp

    if hasattr(os, "geteuid") and os.geteuid() == 0:
        for_jupyter.append("--allow-root")  # as in most containers
    os.chdir(folder)
    first = min(LESSONS.glob("0*.ipynb")).name
    LabApp.launch_instance(argv=[f"--LabApp.default_url=/lab/tree/{first}", *for_jupyter])
