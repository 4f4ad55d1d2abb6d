"""Which labelled frames train a segmenter or a generator, and which are kept from it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rowsight import parallel
from rowsight.camera.bands import Band
from rowsight.classes import CROP, WEED
from rowsight.errors import RowsightError
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.recordings.labels import LabelMap, read_labels
from rowsight.recordings.splits import find_splits, for_training, without_leaks

_PLANTS = {CROP: "crop", WEED: "weed"}
_MEASURED_FRAMES, _UNSEEN_LEAF_PX = 24, 12.0
_VALIDATION, _LEAST_VALIDATION_FRAMES = 0.15, 5
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FrameSets:
    folder: Path
    real: Sequence[FrameFiles]
    synthetic: Sequence[FrameFiles] = ()
    validation: Sequence[FrameFiles] = ()

    @classmethod
    def find(
        cls,
        folder: Path,
        label_map: LabelMap | None,
        validation_share: float | None,
        also: Sequence[Path] = (),
    ) -> "FrameSets":
        """Only the real frames of `folder` validate. Those of `also` have Rowsight's own ids.

        With no share given, a few frames all train, as their score would mean little.
        """
        splits = find_splits(folder, label_map)
        own = splits.get("train") or splits.get("all", [])
        if validation_share is None:
            validation_share = _VALIDATION * (len(own) * _VALIDATION >= _LEAST_VALIDATION_FRAMES)
        real, validation = [frame for frame in own if not frame.origin], splits.get("val", [])
        if real or not own:
            real, validation = for_training(folder, splits | {"train": real}, validation_share)
        held_out = validation + splits.get("test", [])
        more = [f for other in also for f in for_training(other, find_splits(other), 0)[0]]
        real += without_leaks([frame for frame in more if not frame.origin], held_out)
        synthetic = _unrelated([frame for frame in own + more if frame.origin], held_out)
        if not real and not synthetic:
            raise RowsightError(f"{folder}: no frames to train on")
        return cls(folder, real, synthetic, validation)

    @property
    def training(self) -> list[FrameFiles]:
        return [*self.real, *self.synthetic]

    def digests(self) -> tuple[str, ...]:
        """Of the training frames, and of the real frames that the synthetic ones come from."""
        origins = [frame.origin for frame in self.synthetic if frame.origin]
        behind = [d for origin in origins for d in (origin.source, *origin.learnt_from) if d]
        return tuple(dict.fromkeys([frame.digest() for frame in self.training] + behind))

    def described(self, credit: str | None, licence: str) -> tuple[str, str]:
        """The credit and the terms for a model's metadata, with those of the generators."""
        credit = credit or f"{len(self.real)} frames of {self.folder.resolve().name}"
        if self.synthetic:
            credit += f", and {len(self.synthetic)} synthetic frames"
        terms = [licence, *(frame.origin.licence for frame in self.synthetic if frame.origin)]
        return credit, "; ".join(dict.fromkeys(terms))

    def bands(self, inherited: Sequence[Band] | None = None) -> tuple[Band, ...]:
        """Those of a model that is trained further, as far as all frames have them; else all."""
        offered = [frame.bands for frame in self.real or self.synthetic]
        if inherited is None:
            return max(offered, key=len)
        return tuple(b for b in inherited if b in min(offered, key=len)) or tuple(inherited)

    def leaf_width_px(self) -> float:
        """The mean width of the crop's or the weeds' leaves, whichever is less."""
        frames = self.real or self.synthetic
        areas, outlines = np.zeros((2, 2))
        for frame in frames[:: len(frames) // _MEASURED_FRAMES + 1]:
            assert frame.labels
            labels = read_labels(frame.labels, frame.layout.label_map, frame.rgb)
            for column, kind in enumerate(_PLANTS):
                areas[column] += (area := cv2.countNonZero(mask := (labels == kind).view("u1")))
                outlines[column] += area - cv2.countNonZero(cv2.erode(mask, _CROSS))
        return min((2 * areas / outlines.clip(min=1))[areas > 0], default=_UNSEEN_LEAF_PX)

    def check(self, bands: Sequence[Band]) -> None:
        """Read everything once, so that a bad file stops the run now and not in an hour."""

        def classes_in(frame: FrameFiles) -> set[str]:
            labels = frame.read_labels(frame.read(bands)[0])
            return {name for kind, name in _PLANTS.items() if kind in labels}

        found = list(parallel.each(classes_in, [*self.training, *self.validation], "checking"))
        if missing := set(_PLANTS.values()).difference(*found[: len(self.training)]):
            names = " or ".join(sorted(missing))
            raise RowsightError(
                f"{self.folder}: the labels have no {names}; is --label-map needed?"
            )


def _unrelated(synthetic: list[FrameFiles], held_out: list[FrameFiles]) -> list[FrameFiles]:
    """A repainted frame keeps its source's soil and outlines, so it would give that frame away."""
    digests = {frame.digest() for frame in held_out} if synthetic else set()
    kept = [frame for frame in synthetic if frame.origin and frame.origin.source not in digests]
    if dropped := len(synthetic) - len(kept):
        log.warning("%d synthetic frames repaint held-out ones, and are not trained on", dropped)
    if seen := digests & {d for frame in kept if frame.origin for d in frame.origin.learnt_from}:
        log.warning("%d held-out frames trained the generator, which may flatter scores", len(seen))
    return kept
