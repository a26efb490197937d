"""Where the bundled files and the caches live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data and lessons inside the package; a checkout has them at its top.
_TOP = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

DATA = _TOP / "data"
LESSONS = _TOP / "notebooks"


def cache_folder() -> Path:
    """The folder named by CONVBOOK_CACHE, or else the platform's user cache folder."""
    return Path(os.environ.get("CONVBOOK_CACHE") or platformdirs.user_cache_dir("convbook")).expanduser()
