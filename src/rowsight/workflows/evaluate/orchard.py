"""Scoring a detector against images labelled with boxes."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from rowsight.errors import RowsightError
from rowsight.orchard.detector import Detector
from rowsight.orchard.scores import LEAST_SCORE, BoxScores
from rowsight.recordings.boxes.box_set import BoxedImage, BoxSet
from rowsight.recordings.splits import count_trained_on, pick_split

log = logging.getLogger(__name__)


def evaluate_boxes(
    detector: Detector, data: Path, box_set: BoxSet, split: str | None = None
) -> dict[str, Any]:
    split, images = pick_split(data, dict(box_set.splits), split)
    if not any(image.classes for image in images):
        raise RowsightError(f"{data}: the '{split}' split has no boxes to score against")
    seen = count_trained_on(images, detector.model.trained_on)
    if box_set.origin:
        log.warning("%s is no real, published test: %s", data, box_set.origin)
    origin = {"model": detector.name, "runtime": detector.runtime, "split": split}
    scores = compare(detector, images, box_set.classes).scores(detector.min_score)
    return origin | scores | {"images_trained_on": seen, "data_origin": box_set.origin}


def compare(detector: Detector, images: Sequence[BoxedImage], classes: Sequence[str]) -> BoxScores:
    as_labelled, scores = _matching(detector, classes), BoxScores(classes)
    for image in tqdm(images, "scoring", unit="image", leave=False, disable=None):
        found = detector.detect(image.read(), min_score=LEAST_SCORE)
        found = replace(found, class_ids=as_labelled[found.class_ids])
        class_ids = np.array([classes.index(name) for name in image.classes], int)
        scores.add(image.xyxy, class_ids, found[found.class_ids >= 0])
    return scores


def _matching(detector: Detector, classes: Sequence[str]) -> np.ndarray:
    """The data's index of each of the model's classes, or -1. Nameless classes go by number."""
    reported = detector.settings.classes or detector.classes
    if len(reported) == len(classes) == 1:
        return np.zeros(len(detector.classes), int)
    index = {name.casefold(): n for n, name in enumerate(classes)}
    if all(name.isdecimal() for name in detector.classes) and "0" not in index:
        index = {str(n): n for n in range(len(classes))}
    ids = np.array(
        [index.get(c.casefold(), index.get(str(n), -1)) for n, c in enumerate(detector.classes)]
    )
    if (ids < 0).all():
        raise RowsightError(
            f"{detector.name} finds {', '.join(reported):.100}, "
            f"and the labels are of {', '.join(classes):.100}"
        )
    return ids
