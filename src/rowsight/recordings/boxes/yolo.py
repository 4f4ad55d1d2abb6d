"""YOLO data: for each image, a text file of `class x y width height`, in shares of the image."""

import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from rowsight.errors import RowsightError
from rowsight.files import write_bytes
from rowsight.recordings.boxes.box_set import BoxedImage, BoxSet, boxed
from rowsight.recordings.images import images_under, upright_size_wh, visible_under
from rowsight.recordings.splits import split_named
from rowsight.settings import read_yaml, validate

FORMAT_VERSION = 1
DESCRIPTION = "data.yaml"
_MAX_LABEL_BYTES = 10_000_000
_OVERHANG = 0.1  # how far outside the image a value may lie, from rounding or cropping

log = logging.getLogger(__name__)


class _Description(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    path: str | None = None
    train: str | list[str] | None = None
    val: str | list[str] | None = None
    test: str | list[str] | None = None
    names: list[str] | dict[int, str] = []
    format_version: int = FORMAT_VERSION
    origin: str = ""


def description_in(folder: Path) -> Path | None:
    found = sorted(path for path in folder.glob("*.y*ml") if not path.name.startswith("."))
    if len(found) > 1 and folder / DESCRIPTION not in found:
        raise RowsightError(f"{folder}: has several YAML files; give the one that is meant")
    return folder / DESCRIPTION if folder / DESCRIPTION in found else next(iter(found), None)


def read(folder: Path, description: Path | None) -> BoxSet:
    given = _described(description)
    names = given.names or _class_list(folder)
    by_id = names if isinstance(names, dict) else dict(enumerate(names))
    splits = {}
    for split, paths in image_splits(folder, description).items():
        if unlabelled := {path for path in paths if not labels_of(path).is_file()}:
            example = labels_of(min(unlabelled))
            if len(unlabelled) == len(paths) and split != "test":
                raise RowsightError(f"{example}: no such file, and no image beside it has labels")
            log.warning("%d images without labels are left out: %s is missing",
                        len(unlabelled), example)  # fmt: skip
        splits[split] = [_read_labels(path, by_id) for path in paths if path not in unlabelled]
    used = sorted({name for part in splits.values() for image in part for name in image.classes})
    classes = dict.fromkeys([by_id[key] for key in sorted(by_id)] or used)
    return BoxSet(tuple(classes), splits, given.origin)


def origin_of(description: Path | None) -> str:
    return _described(description).origin


def image_splits(folder: Path, description: Path | None) -> dict[str, list[Path]]:
    """As the description lists them, or else as the subfolders are named."""
    splits: dict[str, list[Path]] = {}
    if description:
        given = _described(description)
        for split in ("train", "val", "test"):
            entries = getattr(given, split) or []
            for entry in [entries] if isinstance(entries, str) else entries:
                splits.setdefault(split, []).extend(_listed(entry, given.path, description))
    if splits.get("val") == splits.get("train"):  # as users write who have no validation images
        splits.pop("val", None)
    for path in [] if splits else images_under(folder):
        if "masks" not in (parts := path.parent.relative_to(folder).parts):
            splits.setdefault(split_named(*parts), []).append(path)
    return splits


def labels_of(image: Path) -> Path:
    """In the `labels` folder that mirrors `images`, or else beside the image."""
    beside = image.with_suffix(".txt")
    for parent in image.parents:
        if parent.name.lower() == "images":
            mirrored = parent.with_name("labels") / beside.relative_to(parent)
            return beside if beside.is_file() and not mirrored.is_file() else mirrored
    return beside


def write_labels(image: Path, size_wh: tuple[int, int], xyxy: np.ndarray, ids: Iterable) -> None:
    shares = np.hstack([(xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]])
    rows = zip(ids, shares / np.tile(size_wh, 2), strict=True)
    text = "".join(f"{n} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for n, (x, y, w, h) in rows)
    write_bytes(labels_of(image), text.encode())


def claim(folder: Path, splits: Sequence[str], classes: Sequence[str], origin: str) -> None:
    """Describe a new data set. The folder must be empty, or hold the start of this same set."""
    own = folder / DESCRIPTION
    if visible_under(folder) and not (own.is_file() and origin_of(own) == origin):
        raise RowsightError(f"{folder}: holds files from other settings; use another --out")
    content = {"format_version": FORMAT_VERSION, "origin": origin, "names": list(classes)}
    content |= {split: f"images/{split}" for split in splits}
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in content.items())
    write_bytes(own, "".join(lines).encode())
    for split in splits:
        (folder / "images" / split).mkdir(parents=True, exist_ok=True)


def _described(path: Path | None) -> _Description:
    given = validate(_Description, read_yaml(path) or {}, path) if path else _Description()
    if given.format_version > FORMAT_VERSION:
        raise RowsightError(f"{path}: format {given.format_version} needs a newer Rowsight")
    return given


def _listed(entry: str, root: str | None, description: Path) -> list[Path]:
    """The images of a folder or list. `path` often names another machine, or starts at `..`."""
    entry, folder = entry.replace("\\", "/"), description.parent
    places = [folder / entry.removeprefix("../"), folder / (root or "") / entry, folder / entry]
    if not (place := next((place for place in places if place.exists()), None)):
        raise RowsightError(f"{description}: '{entry}' is not there")
    if place.is_dir():
        return images_under(place)
    return [place.parent / line.replace("\\", "/") for line in _lines(place) if line]


def _class_list(folder: Path) -> list[str]:
    lists = (p for p in visible_under(folder) if p.name == "classes.txt" or p.suffix == ".names")
    path = min(lists, key=lambda path: len(path.parts), default=None)
    return [line for line in _lines(path) if line] if path else []


def _lines(path: Path) -> list[str]:
    if path.stat().st_size > _MAX_LABEL_BYTES:
        raise RowsightError(f"{path}: over {_MAX_LABEL_BYTES} bytes, too large for labels")
    if "\0" in (text := path.read_text("utf-8-sig", "replace")):
        raise RowsightError(f"{path}: not UTF-8 text; save it as UTF-8")
    return [line.strip() for line in text.splitlines()]


def _read_labels(image: Path, names: dict[int, str]) -> BoxedImage:
    path, boxes, classes = labels_of(image), [], []
    for number, line in enumerate(_lines(path), 1):
        if line:
            class_id, box = _parse(line, f"{path}, line {number}")
            if names and class_id not in names:
                raise RowsightError(f"{path}, line {number}: class {class_id} has no name")
            boxes.append(box)
            classes.append(names.get(class_id, str(class_id)))
    size = upright_size_wh(image)
    return boxed(image, size, np.reshape(boxes, (-1, 4)) * np.tile(size, 2), classes, path)


def _parse(line: str, where: str) -> tuple[int, list[float]]:
    """A box, with or without a score after it, or a polygon."""
    try:
        class_id, *values = map(float, line.split())
    except ValueError:
        values = []
    if not values or len(values) < 4 or not class_id.is_integer() or class_id < 0:
        raise RowsightError(f"{where}: {line!r:.50} is not like '0 0.52 0.31 0.04 0.05'")
    if not all(-_OVERHANG <= value <= 1 + _OVERHANG for value in values):
        raise RowsightError(f"{where}: values must be shares of the image, from 0 to 1, not pixels")
    if len(values) <= 5:
        x, y, width, height = values[:4]
        if min(width, height) < 0:
            raise RowsightError(f"{where}: a width or height is negative")
        return int(class_id), [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    xs, ys = values[:-1:2], values[1::2]
    return int(class_id), [min(xs), min(ys), max(xs), max(ys)]
