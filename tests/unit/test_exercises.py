"""Every exercise in every lesson: the stub is not attempted, the folded solution passes, and wrong answers fail."""

import ast
import contextlib
import re
import runpy
from pathlib import Path

import pytest
import torch
from lessons import SOURCES, read_lesson

from convbook.exercises import EXERCISES, check

WRONG = {
    name: answers
    for path in (Path(__file__).parent / "wrong_answers").glob("*.py")
    for name, answers in runpy.run_path(str(path))["WRONG"].items()
}


def definitions(cells):
    """The imports, functions and classes of some cells, without the experiments between them."""
    kept = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
    code = [
        cell.source for cell in cells if cell.cell_type == "code" and "exercise" not in cell.metadata.get("tags", [])
    ]
    return [ast.unparse(node) for node in ast.parse("\n".join(code)).body if isinstance(node, kept)]


def exercises_of(source):
    cells = read_lesson(source).cells
    for index, cell in enumerate(cells):
        if "exercise" in cell.metadata.get("tags", []):
            name = re.search(r'check\("(\w+)"', cell.source)[1]
            yield pytest.param(definitions(cells[:index]), cell.source, cells[index + 1].source, id=name)


IN_LESSONS = [exercise for source in SOURCES for exercise in exercises_of(source)]


@pytest.mark.parametrize(("earlier", "stub", "folded"), IN_LESSONS)
def test_stub_is_not_attempted_and_solution_is_correct(earlier, stub, folded):
    assert "<summary>Hint</summary>" in folded
    solution = re.search(r"<summary>Solution</summary>.*?```python\n(.*?)```", folded, re.DOTALL)[1]
    stub, check_line = stub.rsplit("\n", 1)
    names = {}
    for definition in earlier:
        with contextlib.suppress(NameError):  # a default argument that comes from an experiment
            exec(definition, names)
    exec(stub, names)
    assert eval(check_line, names).status == "not attempted"
    exec(solution, names)
    verdict = eval(check_line, names)
    assert verdict.status == "correct", verdict


def test_every_check_belongs_to_one_lesson_exercise():
    assert sorted(exercise.id for exercise in IN_LESSONS) == sorted(EXERCISES)


@pytest.mark.parametrize("name", EXERCISES)
def test_typical_wrong_answers_fail(name):
    assert WRONG[name]
    for answer in WRONG[name]:
        verdict = check(name, answer)
        assert verdict.status == "wrong"
        assert "expected" in verdict.message or "expected" in verdict.grids


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize(
    "answer", [lambda *_: 1 / 0, lambda *_: "text", lambda *_: object(), "text", lambda *_: [[1], []]]
)
def test_a_crashing_or_absurd_answer_is_wrong_and_raises_nothing(name, answer):
    assert check(name, answer).status == "wrong"


def test_a_wrong_grid_is_drawn_beside_the_expected_one(capsys):
    verdict = check("shift_right", torch.eye(3))
    assert list(verdict.grids) == ["image", "expected", "yours"]
    verdict._ipython_display_()
    assert "Not yet" in capsys.readouterr().out


def test_an_answer_that_changes_its_input_cannot_change_what_is_expected():
    assert check("convolve_channels", lambda image, kernels: image.zero_()[0, 1:, 1:]).status == "wrong"
