"""Larger photo sets, downloaded into the cache and checked against their checksums."""

from pathlib import Path

import pooch
from filelock import FileLock

from convbook.folders import cache_folder
from convbook.progress import progress

# name: (address, SHA-256)
DOWNLOADS = {
    "flowers": (
        "https://storage.googleapis.com/download.tensorflow.org/example_images/flower_photos.tgz",
        "4c54ace7911aaffe13a365c34f650e71dd5bf1be0a58b464e5a7183e3e595d9c",
    ),
}


def download(name: str) -> Path:
    """The archive of a set in DOWNLOADS. It is fetched only when the cache has no intact copy."""
    address, checksum = DOWNLOADS[name]
    path = cache_folder() / "downloads" / name / address.rpartition("/")[2]
    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    advice = f"Run this again, or download {address} yourself and give that file's path."
    with FileLock(f"{path}.lock"), progress(f"Downloading {name}", total=1, unit="B") as bar:
        bar.unit_scale = True
        for abandoned in path.parent.glob("tmp*"):  # Left by a kernel that was killed while downloading.
            abandoned.unlink()
        fetch = pooch.HTTPDownloader(progressbar=bar)
        try:
            pooch.retrieve(address, f"sha256:{checksum}", path.name, path.parent, downloader=fetch)
        except ValueError as error:
            raise OSError(f"The download of '{name}' has the wrong checksum and was discarded. {advice}") from error
        except OSError as error:
            raise OSError(f"The download of '{name}' failed. Check your network and disk space. {advice}") from error
    return path
