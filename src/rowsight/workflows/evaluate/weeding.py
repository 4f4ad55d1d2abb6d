"""Scoring a segmenter against labelled frames."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from rowsight.recordings.frame_folder import FrameFiles
from rowsight.recordings.labels import LabelMap
from rowsight.recordings.splits import count_trained_on, held_out_frames
from rowsight.weeding.scores import Confusion, pixel_counts
from rowsight.weeding.segmenter import Segmenter

log = logging.getLogger(__name__)


def evaluate(
    segmenter: Segmenter,
    data: Path,
    split: str | None = None,
    label_map: LabelMap | None = None,
    px_per_mm: float | None = None,
) -> dict[str, Any]:
    """Score one split at full resolution."""
    split, frames = held_out_frames(data, split, label_map)
    seen = count_trained_on(frames, segmenter.trained_on)
    if synthetic := sum(frame.origin is not None for frame in frames):
        log.warning("%d of these frames are synthetic, and no measure of a real field", synthetic)
    origin = {"model": segmenter.name, "runtime": segmenter.runtime, "split": split}
    counts = {"frames_trained_on": seen, "synthetic_frames": synthetic}
    return origin | score(segmenter, frames, px_per_mm) | counts


def score(
    segmenter: Segmenter, frames: Sequence[FrameFiles], px_per_mm: float | None = None
) -> dict[str, Any]:
    return Confusion.of(confusions(segmenter, frames, px_per_mm)).scores()


def confusions(
    segmenter: Segmenter, frames: Sequence[FrameFiles], px_per_mm: float | None = None
) -> Iterator[np.ndarray]:
    """Each frame's pixel counts, by true and predicted class."""
    for frame in tqdm(frames, "scoring", unit="frame", leave=False, disable=None):
        rgb, nir = frame.read(segmenter.bands_read(frame.bands))
        mask = segmenter.segment(rgb, nir, px_per_mm=px_per_mm).mask
        yield pixel_counts(frame.read_labels(rgb), mask)
