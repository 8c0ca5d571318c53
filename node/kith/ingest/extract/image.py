"""Images, whose text is left to OCR. Only a header is decoded here, and nothing of it is indexed: EXIF holds places."""

import io
import math
from functools import partial
from typing import BinaryIO

import pillow_heif
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from kith.ingest.extract import scans
from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.writer import Writer

MOST_DECODED_PIXELS = 130_000_000
_FEWEST_PIXELS = 2500  # anything smaller is an icon
_THUMBNAIL_PIXELS = 150_000
_SAMPLED_BYTES = 64 << 10
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")  # Pillow would hand others to Ghostscript
_PHOTO_FORMATS = ("JPEG", "MPO", "HEIF", "AVIF")

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # the limit here knows that a JPEG can be decoded at an eighth of its size


def read(file: BinaryIO, ending: str) -> Extracted:
    image = _open(file)
    _check_size(image)
    # The further frames of other formats are an animation, or a camera's previews.
    pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    content, writer = _identify(file, image.format in _PHOTO_FORMATS), Writer()
    for frame in range(pages):
        key = scans.key_of([content, str(frame).encode()])
        draw = partial(draw_frame, file, frame)
        writer.page(frame + 1 if pages > 1 else None)
        writer.scan(key)
        scans.show(scans.Drawable(key, partial(draw, scans.MOST_PIXELS), partial(draw, _THUMBNAIL_PIXELS)))
    return writer.done(ending, {})


def _open(file: BinaryIO) -> Image.Image:
    file.seek(0)
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        raise SkippedError("corrupt", "it is not an image of a kind that kith reads") from None


def _check_size(image: Image.Image) -> None:
    pixels = image.width * image.height
    if pixels < _FEWEST_PIXELS:
        raise SkippedError("no-text", "it is too small to hold text")
    if pixels > MOST_DECODED_PIXELS * (4 if image.format in ("JPEG", "MPO") else 1):
        raise SkippedError("too-large", f"it has {pixels // 1_000_000} million pixels")


def _identify(file: BinaryIO, is_photo: bool) -> bytes:
    """Hashing a photo library whole would take hours. A photo's coding spreads any edit to its length and its end."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if not is_photo or size < 16 * _SAMPLED_BYTES:
        return scans.key_of(iter(partial(file.read, 1 << 20), b""))
    parts = [str(size).encode()]
    for start in (0, size // 2, size - _SAMPLED_BYTES):
        file.seek(start)
        parts.append(file.read(_SAMPLED_BYTES))
    return scans.key_of(parts)


def draw_frame(file: BinaryIO, frame: int, pixels: int) -> Image.Image:
    """One frame as a viewer shows it, in RGB, with at most this many pixels."""
    image = _open(file)
    image.seek(frame)
    _check_size(image)
    across, down = (float(each) for each in image.info.get("dpi", (1, 1)))
    # Half the size will do if it comes much cheaper, as with a HEIC's own thumbnail.
    image.draft("RGB", _fitted(image.width, image.height, pixels // 2))
    ImageOps.exif_transpose(image, in_place=True)
    stretch = across / down if image.format == "TIFF" and 0 < down < across < 3 * down else 1  # a fax's pixels are tall
    size = _fitted(image.width, round(image.height * stretch), pixels)
    return _opaque(image).resize(size, Image.Resampling.BICUBIC, reducing_gap=2).convert("RGB")


def _fitted(width: int, height: int, pixels: int) -> tuple[int, int]:
    scale = min(math.sqrt(pixels / (width * height)), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _opaque(image: Image.Image) -> Image.Image:
    """In grey or RGB. What is transparent becomes white, or black behind light ink."""
    if image.mode.startswith("I"):  # sixteen bits, which a plain conversion would clip to white
        return image.convert("I").point(lambda value: value / 256).convert("L")
    if not image.has_transparency_data:
        return image.convert("L" if image.mode in ("1", "L") else "RGB")
    image = image.convert("RGBA")
    ink = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
    ground = Image.new("RGB", image.size, "black" if ink.count[0] and ink.mean[0] > 200 else "white")
    ground.paste(image, mask=image)
    return ground
