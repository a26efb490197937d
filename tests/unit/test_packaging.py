import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from lessons import ROOT, SOURCES
from packaging.requirements import Requirement

from convbook.launch import copy_lessons, main

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DECLARED = PYPROJECT["project"]["dependencies"] + PYPROJECT["project"]["optional-dependencies"]["dev"]
FROM_CONDA = {
    "pytorch-cpu": "torch",
    "matplotlib-base": "matplotlib",
    "python-build": "build",
    "huggingface_hub": "huggingface-hub",
}


def ranges(lines):
    requirements = [Requirement(line) for line in lines if not line.startswith("#")]
    return {FROM_CONDA.get(each.name, each.name): each.specifier for each in requirements}


def test_conda_environment_has_the_same_ranges():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    assert environment["channels"] == ["conda-forge", "nodefaults"]
    conda, declared = ranges(environment["dependencies"]), ranges(DECLARED)
    assert conda.pop("python") == PYPROJECT["project"]["requires-python"]
    del conda["pip"], conda["fastcore"], declared["playwright"]
    assert conda == declared


def test_known_good_and_colab_versions_are_within_the_ranges():
    declared = ranges(DECLARED)
    known_good, colab = (
        ranges((ROOT / name).read_text().splitlines()) for name in ["constraints.txt", "scripts/colab-versions.txt"]
    )
    assert declared.keys() <= known_good.keys()
    for pins in (known_good, colab):
        for name in pins.keys() & declared.keys():
            assert str(pins[name]).removeprefix("==") in declared[name], name


def test_wheel_lists_every_lesson():
    carried = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert set(carried) == {"data", *(f"notebooks/{source.stem}.ipynb" for source in SOURCES)}


def test_documented_names_and_the_explorer_load_neither_fastai_nor_timm():
    code = (
        "import sys, convbook.exercises, convbook.widgets.explorer\n"
        "from convbook import load_image, load_photos, load_listings, extract_features, write_spreadsheet\n"
        "print(*{'fastai', 'timm'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_copying_lessons_keeps_edits_and_restores_what_is_missing(tmp_path):
    folder = tmp_path / "my léçons"
    first, second, *rest = copy_lessons(folder)
    assert 2 + len(rest) == len(SOURCES)
    first.write_text("my work")
    second.unlink()
    assert copy_lessons(folder) == [second]
    assert first.read_text() == "my work"


def test_a_file_in_the_folders_place_gets_a_message(tmp_path):
    shutil.copy(SOURCES[0], tmp_path / "taken")
    with pytest.raises(SystemExit, match="Cannot put the lessons in"):
        main([str(tmp_path / "taken"), "--copy-only"])
