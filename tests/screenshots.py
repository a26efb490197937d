"""Run a lesson in real JupyterLab, and save it as a few tall screenshots."""

import argparse
import io
import sys
from pathlib import Path

from jupyter_lab import Widget, running_lab
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
from lessons import SOURCES, read_lesson

PAGE_HEIGHT = 1900


def shoot(lab, notebook, pictures_only):
    for index, cell in enumerate(notebook.cells):
        node = lab.cell_at(index)
        lab.page.wait_for_timeout(100)
        if pictures_only:
            if cell.cell_type != "code" or not node.locator(".jp-OutputArea-output").count():
                continue
            node = node.locator(".jp-Cell-outputArea")
        for panel in node.locator(".cb-panel").all():
            if problem := Widget(panel).problem:
                print(f"Cell {index}: the widget shows {problem!r}")
        yield Image.open(io.BytesIO(node.screenshot()))


def paginate(shots):
    page = []
    for shot in shots:
        if page and sum(each.height for each in [*page, shot]) > PAGE_HEIGHT:
            yield page
            page = []
        page.append(shot)
    yield page


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lesson", help="the start of its name, such as 01")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--width", type=int, default=1100)
    parser.add_argument("--outputs", action="store_true", help="leave out prose and code")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    notebook = read_lesson(next(source for source in SOURCES if source.name.startswith(arguments.lesson)))
    with running_lab(arguments.width, 1400, arguments.dark) as lab:
        lab.open_new(notebook)
        lab.run_all()
        for number, shots in enumerate(paginate(shoot(lab, notebook, arguments.outputs)), 1):
            sheet, top = Image.new("RGB", (max(s.width for s in shots), sum(s.height for s in shots)), "grey"), 0
            for shot in shots:
                sheet.paste(shot, (0, top))
                top += shot.height
            sheet.save(path := arguments.folder / f"{arguments.lesson}-{number}.png")
            print(path)
