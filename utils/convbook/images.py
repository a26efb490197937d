"""Read one photo, however it was saved, as an upright RGB image."""

import contextlib
import io
import os
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pillow_heif
import torch
from PIL import Image, ImageCms, ImageOps

from convbook.folders import DATA

PHOTOS = ("camera", "chelsea", "coffee", "brick")
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "JPEG2000", "PPM")
MAX_PIXELS = 500_000_000

ImageSource = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image

pillow_heif.register_heif_opener()
Image.init()
# Pillow's own limit would refuse the photos of a 200-megapixel phone.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


class UnreadableImage(ValueError):
    """A file that cannot be used as a photo. `reason` says why, without the file's name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.reason = reason

    def __str__(self) -> str:
        return "Cannot read {}: {}.".format(*self.args)


def load_image(source: ImageSource, *, at_least: int | None = None) -> Image.Image:
    """An upright RGB image from a bundled name (see PHOTOS), a path, a file's bytes or a PIL image.

    `at_least` lets a large JPEG decode at reduced size, which is much faster, with its short side no smaller than that.
    """
    if isinstance(source, Image.Image):
        return _to_rgb(ImageOps.exif_transpose(source))
    with _opened(source) as image:
        if at_least:
            image.draft(None, (at_least, at_least))
        ImageOps.exif_transpose(image, in_place=True)
        return _to_rgb(image)


def load_thumbnail(path: str | os.PathLike[str], side: int) -> Image.Image:
    """The whole photo squeezed into a small square, decoded as cheaply as its format allows."""
    with _opened(path) as image:
        # A reduced JPEG is rounded up to whole pixels; the box says how much of it is the photo.
        _, box = image.draft(None, (2 * side, 2 * side)) or (None, None)
        if box is None:
            ImageOps.exif_transpose(image, in_place=True)
        small = _to_rgb(image).resize((side, side), Image.Resampling.BILINEAR, box, reducing_gap=4)
        return small if box is None else ImageOps.exif_transpose(small)


@contextlib.contextmanager
def _opened(source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> Iterator[Image.Image]:
    file: Path | io.BytesIO
    if isinstance(source, bytes | bytearray | memoryview):
        file, name = io.BytesIO(source), "the data"
    else:
        file = DATA / "photos" / f"{source}.png" if source in PHOTOS else Path(source).expanduser()
        name = file.name
        if not file.is_file():
            raise FileNotFoundError(f"There is no file '{source}'. Give a photo's path, or one of {', '.join(PHOTOS)}.")
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if image.format == "HEIF":
                _check_whole(file.read_bytes() if isinstance(file, Path) else file.getvalue())
            yield image
    except Image.DecompressionBombError:
        raise UnreadableImage(name, f"it is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableImage(name, "it is not a photo in a known format, such as JPEG, PNG, WebP or HEIC") from None
    except PermissionError:
        raise UnreadableImage(name, "permission to open it was denied") from None
    except Exception as error:  # Each decoder reports damage with exceptions of its own.
        raise UnreadableImage(name, "it is damaged or cut short") from error


def _check_whole(heif: bytes) -> None:
    """libheif fills in what a cut-off file lacks. The file is a row of boxes, each starting with its own length."""
    end = 0
    while end + 16 <= len(heif):
        length, kind, long_length = struct.unpack_from(">I4sQ", heif, end)
        end += (long_length if length == 1 else length) or len(heif) - end
        if kind == b"mdat" and end > len(heif):
            raise EOFError


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow would clip deep greys at 255, where they need scaling.
        values = np.asarray(image, dtype=np.float32)
        white = 65535 if image.mode != "F" or values.max() > 255 else 255 if values.max() > 1 else 1
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    elif image.mode == "CMYK" and image.info.get("icc_profile"):
        # Ink amounts give the right colours only through the printer's profile.
        inks, screen = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        with contextlib.suppress(ImageCms.PyCMSError):
            image = ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def to_tensor(image: Image.Image) -> torch.Tensor:
    """An 8-bit image as a float tensor of shape channels x height x width, from 0 to 1."""
    return torch.from_numpy(np.atleast_3d(np.array(image))).permute(2, 0, 1).contiguous() / 255
