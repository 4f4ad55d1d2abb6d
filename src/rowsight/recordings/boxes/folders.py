"""Telling which form a data set of boxes is in."""

from pathlib import Path

from rowsight.errors import RowsightError
from rowsight.recordings.boxes import coco, minneapple, yolo
from rowsight.recordings.boxes.box_set import BoxSet
from rowsight.recordings.dataset_note import refuse_prelabels
from rowsight.recordings.images import visible_under


def read_box_set(data: Path) -> BoxSet:
    """From a folder, a YOLO description or a COCO file."""
    if not data.exists():
        raise RowsightError(f"{data}: no such file or folder")
    refuse_prelabels(data)
    found = _read_folder(data) if data.is_dir() else _read_file(data)
    if not found or not any(found.splits.values()):
        raise RowsightError(f"{data}: no labelled images in YOLO, COCO or MinneApple form")
    return BoxSet(
        found.classes, {k: part for k, part in found.splits.items() if part}, found.origin
    )


def _read_file(path: Path) -> BoxSet | None:
    if path.suffix.lower() != ".json":
        return yolo.read(path.parent, path)
    folder = path.resolve().parent
    return coco.read(folder.parent if folder.name == "annotations" else folder, [path.resolve()])


def _read_folder(folder: Path) -> BoxSet | None:
    if description := yolo.description_in(folder):
        return yolo.read(folder, description)
    paths = visible_under(folder)
    listed = coco.read(folder, [path for path in paths if path.suffix.lower() == ".json"])
    masks = sorted({path.parent for path in paths if path.parent.name == "masks"})
    if not masks:
        return listed or yolo.read(folder, None)
    masked = minneapple.read(folder, masks)  # its test labels come as a COCO file
    return BoxSet(masked.classes, (listed.splits if listed else {}) | masked.splits)
