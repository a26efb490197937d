"""The committed notebooks: built from their sources, clean, and in the shape of a lesson."""

import json
import re
import shutil

import nbformat
import pytest
from build_notebooks import build, was_edited, with_badges
from lessons import SOURCES, fingerprint, notebook_path, read_lesson, set_up_code

each_lesson = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
ADDRESS = "https://github.com/owner/course"


def built(source):
    return nbformat.read(notebook_path(source), as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


@each_lesson
def test_notebook_matches_its_source(source):
    assert fingerprint(built(source)) == fingerprint(read_lesson(source)), "Run `make notebooks`."


@each_lesson
def test_outputs_are_complete_small_and_clean(source):
    assert notebook_path(source).stat().st_size < 1_000_000
    cells = [cell for cell in built(source).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        data = dict(output.get("data", {}))
        for kind in {"image/png", "image/jpeg"} & data.keys():
            assert output.metadata[kind]["alt"], "Show figures through convbook.plots."
            del data[kind]
        text = json.dumps([output.get("text"), data])
        assert not re.search(r"\\r|<progress|widget-view|/(home|root|tmp|Users|work)/", text)


@each_lesson
def test_every_finding_is_confirmed_and_checked(source):
    notebook = built(source)
    checked = tagged(notebook, "nbval-check-output")
    assert checked
    for cell in notebook.cells:
        printed = "".join(output.get("text", "") for output in cell.get("outputs", []))
        assert "✗" not in printed
        assert "✓ Confirmed" not in printed or cell in checked


@each_lesson
def test_lesson_has_its_parts(source):
    notebook = read_lesson(source)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert "minutes" in notebook.cells[0].source
    assert all(heading in prose for heading in ["## Recap", "## Review questions", "## Further reading"])
    assert len(tagged(notebook, "exercise")) >= 3
    assert "import *" not in source.read_text(encoding="utf-8")


def test_building_leaves_an_edited_notebook_alone(tmp_path):
    (tmp_path / "source").mkdir()
    source = tmp_path / "source" / SOURCES[0].name
    shutil.copy(SOURCES[0], source)
    notebook = read_lesson(source)
    nbformat.write(notebook, notebook_path(source))
    assert not was_edited(notebook_path(source))
    notebook.cells[-1].source += "\nMy notes."
    nbformat.write(notebook, notebook_path(source))
    assert not build(source)
    assert built(source).cells[-1].source.endswith("My notes.")


def test_set_up_cell_does_nothing_outside_colab(capsys):
    names = {}
    exec(set_up_code(""), names)
    assert set(names) == {"__builtins__", "sys"}
    assert not capsys.readouterr().out


def test_the_address_produces_the_badges_and_the_install_line():
    title, set_up = read_lesson(SOURCES[0], ADDRESS).cells[:2]
    link = f"https://colab.research.google.com/github/owner/course/blob/main/notebooks/{SOURCES[0].stem}.ipynb"
    assert link in title.source
    assert f'course = "git+{ADDRESS}"' in set_up.source and ".whl" not in set_up.source
    compile(set_up.source, "set-up", "exec")
    row = f"| [Lesson](notebooks/{SOURCES[0].stem}.ipynb) | 5 |"
    badged = with_badges(row, ADDRESS)
    assert link in badged
    assert with_badges(badged, ADDRESS) == badged
    assert with_badges(badged, "") == row
