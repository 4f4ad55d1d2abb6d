"""Image files, read upright and as 8 bits."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from rowsight.camera.bands import MAX_PIXELS
from rowsight.camera.decoding import BadImageError, ImageDecoder
from rowsight.errors import RowsightError
from rowsight.files import write_bytes

SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".ppm", ".pgm"}
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 88]


def list_images(folder: Path) -> list[Path]:
    """The images directly in a folder, without hidden files, class lists and the like."""
    paths = folder.iterdir() if folder.is_dir() else ()
    return sorted(p for p in paths if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))


def photos_in(folder: Path) -> list[Path]:
    """Those in a folder or, if it has none, in its `images/` or `rgb/`."""
    return next(filter(None, (list_images(folder / sub) for sub in (".", "images", "rgb"))), [])


def photos_named(paths: Sequence[Path], *, unique_stems: bool) -> list[Path]:
    """The files on a command line, where a folder stands for the photos in it."""
    photos = [photo for path in paths for photo in photos_in(path) or [path]]
    twin, count = Counter(path.stem for path in photos).most_common(1)[0]
    if unique_stems and count > 1:
        raise RowsightError(f"{count} photos are named '{twin}', so their pictures would be too")
    return photos


def visible_under(folder: Path) -> list[Path]:
    """The files at any depth, without hidden ones and what macOS adds to an archive."""
    paths, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_new = (real := Path(parent).resolve()) not in visited  # links may form a loop
        visited.add(real)
        folders[:] = [n for n in folders if is_new and not n.startswith((".", "__MACOSX"))]
        paths += [Path(parent, name) for name in names if is_new and not name.startswith(".")]
    return sorted(paths)


def images_under(folder: Path) -> list[Path]:
    return [path for path in visible_under(folder) if path.suffix.lower() in SUFFIXES]


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Read the header alone, refusing what is no image or too large."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise RowsightError(f"{path}: over the limit of {MAX_PIXELS} pixels") from None
    except (OSError, SyntaxError):
        raise RowsightError(f"{path}: empty, damaged or not an image") from None


def upright_size_wh(path: Path) -> tuple[int, int]:
    """The size that `read_image` gives, from the header alone."""
    with open_image(path) as image:
        has_exif = image.format != "TIFF" and "exif" in image.info  # Pillow turns a TIFF's size
        is_turned = has_exif and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return (image.height, image.width) if is_turned else image.size


def is_grey(path: Path) -> bool:
    with open_image(path) as image:
        return image.mode in ("L", "I;16")


def read_image(path: Path, *, colour: bool, allow_grey: bool = False) -> np.ndarray:
    """HxWx3 RGB if `colour`, else HxW. A colour image may be grey only if `allow_grey`."""
    with open_image(path) as image:
        flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_COLOR if allow_grey else cv2.IMREAD_ANYCOLOR)
        pixels: np.ndarray | None
        if image.format == "WEBP":  # OpenCV 4 applies the EXIF rotation of every other format
            upright = ImageOps.exif_transpose(image).convert("RGB")
            pixels = cv2.cvtColor(np.asarray(upright), cv2.COLOR_RGB2BGR)
        else:
            pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise RowsightError(f"{path}: damaged, or not an image of 8 or 16 bits")
    try:
        return ImageDecoder(colour=colour).convert(pixels, "mono" if pixels.ndim == 2 else "bgr")
    except BadImageError as error:
        raise RowsightError(f"{path}: {error}") from None


def encode_image(pixels: np.ndarray, suffix: str) -> bytes:
    """Encode RGB or grey pixels in the format that a suffix such as ".png" names."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, pixels, [] if suffix == ".png" else _JPEG)[1].tobytes()


def write_image(path: Path, pixels: np.ndarray) -> None:
    write_bytes(path, encode_image(pixels, path.suffix))
