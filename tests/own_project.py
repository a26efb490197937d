"""Run the last lesson's source on other data, as a learner would after changing its parameters."""

import re
import sys
from pathlib import Path

LESSON = Path(__file__).resolve().parents[1] / "notebooks" / "source" / "08_your_own_project.py"


def run_lesson(source, skip=None, **parameters):
    """The lesson's variables at its end. `skip` names a route to leave out, which also drops the summary."""
    names, section = {}, ""
    for cell in re.split(r"^(?=# %%)", LESSON.read_text(encoding="utf-8"), flags=re.MULTILINE):
        section = [section, *re.findall(r"^# ## .*", cell, re.MULTILINE)][-1]
        if not (skip and (skip in section or "Your answer" in section)):
            exec(cell, names)
        if cell.startswith('# %% tags=["parameters"]'):
            names.update(parameters, SOURCE=str(source))
    return names


if __name__ == "__main__":
    run_lesson(sys.argv[1])
