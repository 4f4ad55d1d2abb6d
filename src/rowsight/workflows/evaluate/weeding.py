"""Scoring a segmenter against labelled frames."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rowsight import parallel
from rowsight.classes import CROP, WEED
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.recordings.labels import LabelMap
from rowsight.recordings.splits import count_trained_on, held_out_frames
from rowsight.reports.overlay import overlay
from rowsight.reports.text import percent
from rowsight.weeding.scores import Confusion, pixel_counts
from rowsight.weeding.segmenter import Segmenter
from rowsight.workflows.evaluate.exam import PICTURE_PX, Exam, Mistakes, Result, Scores

_KILLED_CROP_WEIGHT = 10

log = logging.getLogger(__name__)


class FrameExam(Exam[Segmenter, FrameFiles]):
    """Scores at full resolution."""

    order = f"by wrong pixels, where crop that is called weed counts {_KILLED_CROP_WEIGHT} times"
    legend = "Crop is green, and weed red."

    def __init__(
        self,
        data: Path,
        split: str | None = None,
        label_map: LabelMap | None = None,
        px_per_mm: float | None = None,
    ) -> None:
        self.split, self.images = held_out_frames(data, split, label_map)
        self.data, self._px_per_mm = data, px_per_mm or DatasetNote.of(data).px_per_mm
        self._synthetic = sum(frame.origin is not None for frame in self.images)
        if self._synthetic:
            text = "%d of these frames are synthetic, and no measure of a real field"
            log.warning(text, self._synthetic)

    def take(self, model: Segmenter) -> Result:
        seen = count_trained_on(self.images, model.trained_on)
        counts = list(confusions(model, self.images, self._px_per_mm))
        facts = {"frames_trained_on": seen, "synthetic_frames": self._synthetic}
        scores = self.origin(model) | Confusion.of(counts).scores() | facts
        return Result(scores, list(map(_mistakes, counts)))

    def pictures(self, files: FrameFiles, models: Sequence[Segmenter]) -> list[np.ndarray]:
        rgb, nir = files.read(files.bands)
        masks = (model.segment(rgb, nir, px_per_mm=self._px_per_mm).mask for model in models)
        return [overlay(rgb, mask, PICTURE_PX) for mask in (files.read_labels(rgb), *masks)]

    def headline(self, scores: Scores) -> dict[str, str]:
        ious = {"mIoU": scores["miou"]}
        ious |= {f"IoU of {name}": row["iou"] for name, row in scores["classes"].items()}
        rows = {name: "n/a" if iou is None else f"{iou:.3f}" for name, iou in ious.items()}
        return rows | {
            "Weed found": percent(scores["classes"]["weed"]["recall"]),
            "Crop called weed": percent(scores["crop_called_weed"]),
        }


def _mistakes(counts: np.ndarray) -> Mistakes:
    wrong, killed = counts.sum() - counts.trace(), counts[CROP, WEED]
    missed = counts[WEED].sum() - counts[WEED, WEED]
    return Mistakes(
        float(wrong + (_KILLED_CROP_WEIGHT - 1) * killed),
        f"{wrong:,} wrong pixels: {killed:,} of crop called weed, {missed:,} of weed missed",
    )


def confusions(
    segmenter: Segmenter, frames: Sequence[FrameFiles], px_per_mm: float | None = None
) -> Iterator[np.ndarray]:
    """Each frame's pixel counts, by true and predicted class."""

    def counts(frame: FrameFiles) -> np.ndarray:
        rgb, nir = frame.read(segmenter.bands_read(frame.bands))
        mask = segmenter.segment(rgb, nir, px_per_mm=px_per_mm).mask
        return pixel_counts(frame.read_labels(rgb), mask)

    return parallel.each(counts, frames, "scoring")
