"""`rowsight prelabel`: a model's labels, for a person to correct in CVAT or LabelMe."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rowsight import parallel
from rowsight.classes import CLASS_NAMES
from rowsight.config_file import Job
from rowsight.errors import RowsightError
from rowsight.files import new_folder
from rowsight.orchard.detector import Detector
from rowsight.recordings.captures import note_of
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.drawings import cvat, labelme
from rowsight.recordings.drawings.drawing import Drawing, Shape, rectangle
from rowsight.recordings.drawings.masks import outlines
from rowsight.recordings.frame_folder import FrameFiles, find_frames
from rowsight.recordings.images import read_image, upright_size_wh
from rowsight.recordings.tray_folder import Labelling
from rowsight.reports import box_picture, tray_picture
from rowsight.reports.overlay import CROP_RGB, WEED_RGB
from rowsight.trays.finder import TrayError
from rowsight.trays.grader import TrayGrader
from rowsight.weeding.segmenter import Segmenter

CVAT_FILE, CVAT_LABELS = "cvat.xml", "cvat-labels.json"

Colours = dict[str, tuple[int, int, int]]

_GREY = (128, 128, 128)
_INNER_CELL = np.array([[-1, -1], [1, 1]]) * 0.35


class PlantPen(NamedTuple):
    """Each pen draws what its model sees."""

    model: Segmenter
    px_per_mm: float | None
    job: Job = "weeding"

    @property
    def colours(self) -> Colours:
        return dict(
            zip((*CLASS_NAMES, "ignore"), ((140, 100, 60), CROP_RGB, WEED_RGB, _GREY), strict=True)
        )

    def draw(self, frame: FrameFiles) -> list[Shape]:
        rgb, nir = frame.read(self.model.bands_read(frame.bands))
        px_per_mm = self.px_per_mm or _captured_px_per_mm([frame])
        return outlines(self.model.segment(rgb, nir, px_per_mm=px_per_mm).mask)


class TrayPen(NamedTuple):
    model: TrayGrader
    given: Labelling
    job: Job = "trays"

    @property
    def colours(self) -> Colours:
        return tray_picture.COLOURS

    def draw(self, frame: FrameFiles) -> list[Shape]:
        note, (layout, rectified, corners, _) = note_of(frame.rgb), self.given
        if note and note.tray and not layout:
            layout, corners = note.tray, note.corners_px  # type: ignore[assignment]
        if not layout:
            raise RowsightError(f"{frame.rgb}: not from a capture, so give --tray ROWSxCOLS")
        try:
            rgb = read_image(frame.rgb, colour=True)
            grading = self.model.grade(rgb, layout, rectified=rectified, corners=corners)
        except TrayError as error:
            raise error.of(frame.rgb) from None
        grid = grading.grid
        return [
            rectangle(name, grid.centres[row, column] + _INNER_CELL * grid.cell_px)
            for (row, column), name in np.ndenumerate(np.array(grading.cells, object))
        ]


class BoxPen(NamedTuple):
    model: Detector
    job: Job = "orchard"

    @property
    def colours(self) -> Colours:
        return dict.fromkeys(self.model.settings.classes or self.model.classes, box_picture.COUNTED)

    def draw(self, frame: FrameFiles) -> list[Shape]:
        found = self.model.detect(read_image(frame.rgb, colour=True))
        names = (self.model.classes[class_id] for class_id in found.class_ids)
        return list(map(rectangle, names, found.boxes))


def prelabel(folder: Path, pen: PlantPen | TrayPen | BoxPen, model_id: str, out: Path) -> int:
    """Write copies of the frames with their labels, and return how many."""
    frames = find_frames(folder)
    with new_folder(out) as draft:

        def label(frame: FrameFiles) -> tuple[str, Drawing]:
            shapes = [shape._replace(points=shape.points.round(1)) for shape in pen.draw(frame)]
            drawing = Drawing("", upright_size_wh(frame.rgb), shapes, is_marked=True)
            labelme.write(copy := frame.copy_to(draft), drawing, f"model-labelled by {model_id}")
            return copy.name, drawing

        drawings = dict(parallel.each(label, frames, "labelling"))
        cvat.write(draft / CVAT_FILE, drawings)
        cvat.write_label_list(draft / CVAT_LABELS, pen.colours)
        DatasetNote(
            job=pen.job,
            px_per_mm=getattr(pen, "px_per_mm", None) or _captured_px_per_mm(frames),
            classes=tuple(pen.colours),
            model_id=model_id,
            prelabels={Path(name).stem: drawing.fingerprint for name, drawing in drawings.items()},
        ).write(draft)
    return len(frames)


def _captured_px_per_mm(frames: Sequence[FrameFiles]) -> float | None:
    notes = (note_of(frame.rgb) for frame in frames)
    known = [note.px_per_mm for note in notes if note and note.px_per_mm]
    return round(statistics.median(known), 3) if known else None
