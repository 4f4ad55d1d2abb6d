"""Scoring a segmenter against labelled frames."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.inference.model_file import Metadata, ModelFile
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.recordings.labels import LabelMap
from rowsight.recordings.splits import held_out_frames
from rowsight.trays.cell_models import NO_MODEL as GREEN
from rowsight.weeding.scores import Confusion
from rowsight.weeding.segmenter import NO_MODEL, Segmenter

log = logging.getLogger(__name__)


def grades_trays(model: str) -> bool:
    if model in (NO_MODEL, GREEN):
        return model == GREEN
    return ModelFile.load(model, Metadata).metadata.task != "segmentation"


def evaluate(
    segmenter: Segmenter,
    data: Path,
    split: str | None = None,
    label_map: LabelMap | None = None,
    px_per_mm: float | None = None,
) -> dict[str, Any]:
    """Score one split at full resolution."""
    split, frames = held_out_frames(data, split, label_map)
    seen = [frame for frame in frames if frame.digest() in segmenter.trained_on]
    if seen:
        log.warning("%d of these frames trained the model, such as %s", len(seen), seen[0].rgb)
    origin = {"model": segmenter.name, "runtime": segmenter.runtime, "split": split}
    return origin | score(segmenter, frames, px_per_mm) | {"frames_trained_on": len(seen)}


def score(
    segmenter: Segmenter, frames: Sequence[FrameFiles], px_per_mm: float | None = None
) -> dict[str, Any]:
    confusion = Confusion()
    for frame in tqdm(frames, "scoring", unit="frame", leave=False, disable=None):
        rgb, nir = frame.read(segmenter.bands_read(frame.bands))
        mask = segmenter.segment(rgb, nir, px_per_mm=px_per_mm).mask
        confusion.add(frame.read_labels(rgb), mask)
    return confusion.scores()
