import io
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, features

from convbook.images import PHOTOS, load_image, load_thumbnail, to_tensor

AVIF = pytest.param("AVIF", marks=pytest.mark.skipif(not features.check("avif"), reason="This Pillow lacks AVIF."))

CAT = load_image("chelsea").resize((150, 100))
# What a camera must have stored, for each EXIF orientation, if the upright photo is to be CAT.
STORED = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
STORED |= {6: "ROTATE_90", 7: "TRANSVERSE", 8: "ROTATE_270"}


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def difference(first, second):
    assert (first.mode, first.size) == ("RGB", second.size)
    return np.abs(np.asarray(first, float) - np.asarray(second.convert("RGB"))).mean()


@pytest.mark.parametrize("name", PHOTOS)
def test_bundled_photos_become_tensors(name):
    image = load_image(name)
    pixels = to_tensor(image)
    assert pixels.shape == (3, image.height, image.width)
    assert (pixels[:, 5, 9] * 255).round().tolist() == list(image.getpixel((9, 5)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", AVIF, "HEIF", "GIF", "BMP", "TIFF", "JPEG2000", "PPM"])
@pytest.mark.parametrize("name", ["été à la mer.JPG", "no extension"])
def test_the_contents_decide_the_format(tmp_path, kind, name):
    (tmp_path / name).write_bytes(saved(CAT, kind))
    assert difference(load_image(tmp_path / name), CAT) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", AVIF, "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / "photo"
    path.write_bytes(saved(CAT.transpose(Image.Transpose[STORED[orientation]]), kind, exif=exif.tobytes()))
    for source in (path, path.read_bytes(), Image.open(path), load_image(path)):
        assert difference(load_image(source), CAT) < 5
    assert difference(load_thumbnail(path, 32), CAT.resize((32, 32))) < 5


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("L", "JPEG"), ("P", "PNG"), ("1", "PNG")])
def test_colour_modes(mode, kind):
    assert difference(load_image(saved(CAT.convert(mode), kind)), CAT.convert(mode)) < 5


@pytest.mark.parametrize(("kind", "dtype", "white"), [("PNG", "u2", 65535), ("PPM", "u2", 65535), ("TIFF", "f4", 1)])
def test_deep_greys_keep_their_range(kind, dtype, white):
    deep = Image.fromarray((np.asarray(CAT.convert("L")) / 255 * white).astype(dtype))
    assert difference(load_image(saved(deep, kind)), CAT.convert("L")) < 0.1


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "RGB"])
def test_transparency_becomes_white(mode):
    options = {"P": {"transparency": 0}, "RGB": {"transparency": (0, 0, 0)}}.get(mode, {})
    assert load_image(saved(Image.new(mode, (4, 4)), "PNG", **options)).getpixel((0, 0)) == (255, 255, 255)


def test_at_least_reduces_a_jpeg_but_not_too_far():
    assert load_image(saved(CAT.resize((1500, 1000)), "JPEG"), at_least=160).size == (375, 250)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", AVIF, "HEIF", "GIF"])
def test_a_file_cut_short_is_refused(tmp_path, kind):
    whole = saved(CAT, kind)
    (tmp_path / "half").write_bytes(whole[: len(whole) * 3 // 4])
    for load in (load_image, lambda path: load_thumbnail(path, 32)):
        with pytest.raises(ValueError, match="Cannot read half"):
            load(tmp_path / "half")


def test_a_missing_file_lists_the_bundled_names():
    with pytest.raises(FileNotFoundError, match="chelsea"):
        load_image("chelsey")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [25_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    small = saved(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(ValueError, match="500 megapixels"):
        load_image(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@pytest.mark.filterwarnings("error")
def test_a_200_megapixel_photo_is_accepted():
    assert load_image(saved(Image.new("L", (16320, 12240)), "JPEG"), at_least=160).size == (2040, 1530)


@pytest.mark.skipif("CONVBOOK_EXTRA_DATA" not in os.environ, reason="CONVBOOK_EXTRA_DATA is not set")
def test_photos_from_elsewhere():
    folder = Path(os.environ["CONVBOOK_EXTRA_DATA"]) / "photo-formats"
    images = {path.stem: load_image(path) for path in folder.iterdir() if path.suffix != ".txt"}
    assert difference(images["exif_Landscape_3"], images["exif_Landscape_1"]) < 5
    assert difference(images["exif_Landscape_6"], images["exif_Landscape_1"]) < 5
    assert difference(images["pillow_pil_sample_cmyk"], images["pillow_pil_sample_rgb"]) < 5
    assert np.asarray(images["heif_L_16__128x128"]).std() > 50
    assert images["heif_arrow"].size == (3024, 4032)
