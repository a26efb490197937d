"""Time the last lesson on 2,500 generated listings, and the reading of a table at two sizes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from listing_files import write_listings

from convbook import load_listings

TESTS = Path(__file__).resolve().parents[1]
ROWS = 2500


def time_lesson(folder):
    table = write_listings(folder, ROWS, side=480)
    environment = os.environ | {"CONVBOOK_CACHE": str(folder / "cache"), "MPLBACKEND": "agg"}
    command = [sys.executable, TESTS / "own_project.py", table]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_loading(folder, rows):
    table = write_listings(folder, rows)
    start = time.perf_counter()
    assert len(load_listings(table)) == rows
    return time.perf_counter() - start


def measure() -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        lesson = time_lesson(folder / "lesson")
        small, large = time_loading(folder / "small", ROWS), time_loading(folder / "large", 10 * ROWS)
    return [
        (f"Lesson 08 on {ROWS:,} generated listings, 640 x 480 photos, empty cache", f"{lesson:.0f} s", "under 180 s"),
        (f"load_listings, {ROWS:,} typed rows, each with an 85 x 64 photo to check", f"{small:.2f} s", ""),
        (f"load_listings, {10 * ROWS:,} such rows", f"{large:.1f} s", f"{large / small:.1f} times as long"),
    ]
