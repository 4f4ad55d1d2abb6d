"""`rowsight import-labels`: corrected drawings become a data set with a test split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from rowsight.config_file import Job
from rowsight.errors import RowsightError
from rowsight.files import copy_file, new_folder
from rowsight.recordings.boxes import yolo
from rowsight.recordings.boxes.box_set import boxed
from rowsight.recordings.dataset_note import TEST, TRAIN, DatasetNote
from rowsight.recordings.drawings import cvat, labelme
from rowsight.recordings.drawings.drawing import MARK, Drawing, tidy
from rowsight.recordings.drawings.masks import painted
from rowsight.recordings.frame_folder import FrameFiles, find_frames
from rowsight.recordings.images import upright_size_wh, write_image
from rowsight.recordings.labels import CLASS_IDS
from rowsight.recordings.tray_labels import WORDS, Marks


@dataclass(frozen=True)
class Order:
    """The options of `rowsight import-labels`, whose help describes them."""

    folder: Path
    out: Path
    test_share: float
    cvat: Path | None = None
    job: Job | None = None
    label_map: str | None = None
    unchecked: bool = False


class _Labelled(NamedTuple):
    frame: FrameFiles
    drawing: Drawing
    """Marked if it is still the model's."""
    split: str = TRAIN


def import_labels(order: Order) -> Counter[str]:
    """Returns the number of frames by fate."""
    note, frames = DatasetNote.of(order.folder), find_frames(order.folder)
    if not (job := order.job or note.job):
        raise RowsightError(f"{order.folder}: not from `rowsight prelabel`, so give --job")
    drawn = _drawn(order, frames, note)
    chosen = _split([x for x in drawn if order.unchecked or not x.drawing.is_marked], order)
    if not chosen:
        raise RowsightError(_why_none(order, drawn))
    with new_folder(order.out) as draft:
        write = {"weeding": _write_masks, "trays": _write_trays, "orchard": _write_boxes}[job]
        write(chosen, draft, note)
        unchecked = frozenset(x.frame.rgb.stem for x in chosen if x.drawing.is_marked)
        DatasetNote(
            job=job, px_per_mm=note.px_per_mm, model_id=note.model_id, model_labelled=unchecked
        ).write(draft)
    fates = Counter({name: sum(x.split == name for x in chosen) for name in (TRAIN, TEST)})
    fates[f"of them {MARK}"] = len(unchecked)
    fates[f"left out as still {MARK}"] = len(drawn) - len(chosen)
    fates["left out as unlabelled"] = len(frames) - len(drawn)
    return fates


def _drawn(order: Order, frames: Sequence[FrameFiles], note: DatasetNote) -> list[_Labelled]:
    """A frame is the model's until a person changes a shape or takes its mark off."""
    by_stem = {frame.rgb.stem: frame for frame in frames}
    if order.cvat:  # it lists every image, also those that nobody has got to
        listed = cvat.read(order.cvat).items()
        drawings = {stem: d for stem, d in listed if d.shapes or stem in note.prelabels}
        if strange := drawings.keys() - by_stem.keys():
            raise RowsightError(
                f"{order.cvat}: its image '{min(strange)}' is not in {order.folder}"
            )
    else:
        paths = {stem: frame.rgb.with_suffix(".json") for stem, frame in by_stem.items()}
        drawings = {stem: labelme.read(path) for stem, path in paths.items() if path.is_file()}
    renames, labelled = _renames(order.label_map), []
    for stem, frame in by_stem.items():
        if drawing := drawings.get(stem):
            drawing.check_size(size := upright_size_wh(frame.rgb))
            is_models = drawing.is_marked and note.prelabels.get(stem) in (
                None,
                drawing.fingerprint,
            )
            shapes = [
                s._replace(label=renames.get(s.label.casefold(), s.label)) for s in drawing.shapes
            ]
            labelled.append(_Labelled(frame, Drawing(drawing.source, size, shapes, is_models)))
    return labelled


def _renames(text: str | None) -> dict[str, str]:
    pairs = [entry.split("=") for entry in (text or "").split(",") if entry.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise RowsightError(f"--label-map: '{text}' is not like 'beet=crop,thistle=weed'")
    return {tidy(own).casefold(): tidy(usual) for own, usual in pairs}


def _split(labelled: list[_Labelled], order: Order) -> list[_Labelled]:
    """The last frames that a person checked are the test, since neighbours look alike."""
    checked = [x.frame.rgb for x in labelled if not x.drawing.is_marked]
    test = set(checked[len(checked) - int(len(checked) * order.test_share) :])
    return [x._replace(split=TEST) if x.frame.rgb in test else x for x in labelled]


def _why_none(order: Order, drawn: list[_Labelled]) -> str:
    source = order.cvat or order.folder
    hint = "" if order.cvat else "; if you worked in CVAT, give its export with --cvat"
    if not drawn:
        return f"{source}: no image has labels{hint}"
    return (
        f"{source}: all {len(drawn)} frames are as the model drew them; correct them, or take the "
        f"'{MARK}' mark off those that are right{hint}"
    )


def _shown(labelled: list[_Labelled]) -> "tqdm[_Labelled]":
    return tqdm(labelled, "importing", unit="frame", leave=False, disable=None)


def _write_masks(labelled: list[_Labelled], out: Path, _: DatasetNote) -> None:
    for frame, drawing, split in _shown(labelled):
        mask = painted(drawing, upright_size_wh(frame.rgb), CLASS_IDS)
        frame.copy_to(out / split)
        write_image(out / split / "labels" / f"{frame.rgb.stem}.png", mask)


def _write_trays(labelled: list[_Labelled], out: Path, _: DatasetNote) -> None:
    for frame, drawing, split in _shown(labelled):
        marks = Marks.of(drawing, WORDS)
        if grid := marks.grid():
            marks.on(grid)  # a cell with two labels is better found now than in training
        copy_file(frame.rgb, copy := out / split / frame.rgb.name)
        labelme.write(copy, drawing)


def _write_boxes(labelled: list[_Labelled], out: Path, note: DatasetNote) -> None:
    drawn = sorted({shape.label for each in labelled for shape in each.drawing.shapes})
    names: dict[str, str] = {}
    for name in (*note.classes, *drawn):
        names.setdefault(name.casefold(), name)
    classes = list(names.values())
    yolo.claim(out, sorted({each.split for each in labelled}), classes, "")
    for frame, drawing, split in _shown(labelled):
        if lines := [shape.label for shape in drawing.shapes if shape.kind == "line"]:
            raise RowsightError(f"{drawing.source}: a '{lines[0]}' is a line or point, not a box")
        size, xyxy = upright_size_wh(frame.rgb), np.array([shape.xyxy for shape in drawing.shapes])
        labels = [names[shape.label.casefold()] for shape in drawing.shapes]
        image = boxed(frame.rgb, size, xyxy, labels, Path(drawing.source))
        copy_file(frame.rgb, copy := out / "images" / split / frame.rgb.name)
        yolo.write_labels(copy, size, image.xyxy, map(classes.index, image.classes))
