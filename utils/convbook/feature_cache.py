"""Feature vectors kept on disk, in one SQLite file.

SQLite makes each write all-or-nothing and lets kernels share the file. The cache only ever saves time: whatever can't
be read from it is computed again, and whatever can't be written to it is still returned.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress

import numpy as np

from convbook.folders import cache_folder

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    file = cache_folder() / "features.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=10)) as database, database:
            # Waiting for the disk guards only against a power cut, and damage is noticed and mended anyway.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, vector BLOB, checksum INT)")
            yield database
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGED):
            file.unlink(missing_ok=True)
        raise


def read(keys: Iterable[bytes]) -> Iterator[tuple[bytes, np.ndarray]]:
    """Each key that has an intact vector, with that vector."""
    with suppress(sqlite3.Error, OSError), _transaction() as database:
        for key in keys:
            row = database.execute("SELECT vector, checksum FROM features WHERE key = ?", (key,)).fetchone()
            # SQLite notices damage to its own structure, but not to the values in it.
            if row and isinstance(row[0], bytes) and row[1] == zlib.crc32(key + row[0]):
                yield key, np.frombuffer(row[0], "<f4")


def write(vectors: dict[bytes, np.ndarray]) -> None:
    """Store vectors under their keys, if the cache can be written to."""
    blobs = {key: vector.astype("<f4").tobytes() for key, vector in vectors.items()}
    with suppress(sqlite3.Error, OSError), _transaction() as database:
        rows = [(key, blob, zlib.crc32(key + blob)) for key, blob in blobs.items()]
        database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows)
