import os

import pytest

pytest.importorskip("playwright", reason="The browser tests need Playwright: pip install playwright")
from jupyter_lab import CHROMIUM, running_lab


@pytest.fixture(scope="package")
def lab():
    """JupyterLab with a one-cell notebook open. The tests share its kernel, so each import is paid for once."""
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CONVBOOK_REQUIRE_TOOLS") else pytest.skip)("There is no Chromium on PATH.")
    with running_lab() as lab:
        lab.open_new()
        yield lab
