"""Run lesson sources into notebooks: all of them, or those whose names start with the arguments."""

import re
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from lessons import REPOSITORY, ROOT, SOURCES, colab_badge, fingerprint, notebook_path, read_lesson
from nbclient import NotebookClient
from nbformat import NotebookNode

WIDGET = "application/vnd.jupyter.widget-view+json"


def was_edited(path: Path) -> bool:
    if not path.exists():
        return False
    notebook = nbformat.read(path, as_version=4)
    return notebook.metadata.get("convbook", {}).get("built_from") != fingerprint(notebook)


def run(notebook: NotebookNode) -> None:
    """Run in an empty folder, so that the lesson leaves no file behind."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}, **options).execute()


def keep_what_needs_no_kernel(notebook: NotebookNode) -> None:
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            data = output.get("data", {})
            if "image/png" in data or "image/jpeg" in data:
                data.pop(WIDGET, None)
                data.pop("text/html", None)
            elif WIDGET in data or (output.output_type == "display_data" and not any(data.values())):
                cell.outputs.remove(output)


def build(source: Path) -> bool:
    path = notebook_path(source)
    if not was_edited(path):
        notebook, start = read_lesson(source), time.perf_counter()
        run(notebook)
        keep_what_needs_no_kernel(notebook)
        # Asked again, since a learner may have saved the notebook while it ran.
        if not was_edited(path):
            nbformat.write(notebook, path)
            print(f"{path.name}: built in {time.perf_counter() - start:.0f} s, {path.stat().st_size // 1000} kB")
            return True
    print(f"{path.name}: left alone, since it holds edits. Rename or move it, and build again.")
    return False


def with_badges(readme: str, repository: str) -> str:
    """Put each lesson's badge, if there is one, after its link."""
    for source in SOURCES:
        link = f"](notebooks/{source.stem}.ipynb)"
        old_badge = r"(?: \[!\[Open in Colab\]\(\S+?\)\]\(\S+?\))?"
        readme = re.sub(re.escape(link) + old_badge, f"{link} {colab_badge(repository, source)}".strip(), readme)
    return readme


if __name__ == "__main__":
    readme = ROOT / "README.md"
    if (text := with_badges(readme.read_text(encoding="utf-8"), REPOSITORY)) != readme.read_text(encoding="utf-8"):
        readme.write_text(text, encoding="utf-8")
    built = [build(source) for source in SOURCES if source.name.startswith(tuple(sys.argv[1:]) or "")]
    sys.exit(not built or not all(built))
