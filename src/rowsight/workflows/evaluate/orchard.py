"""Scoring a detector against images labelled with boxes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rowsight import parallel
from rowsight.errors import RowsightError
from rowsight.orchard.boxes import Detections
from rowsight.orchard.detector import Detector
from rowsight.orchard.scores import LEAST_SCORE, BoxScores, unmatched
from rowsight.recordings.boxes.box_set import BoxedImage
from rowsight.recordings.boxes.folders import read_box_set
from rowsight.recordings.splits import count_trained_on, pick_split
from rowsight.reports import box_picture
from rowsight.workflows.evaluate.exam import PICTURE_PX, Exam, Mistakes, Result, Scores

log = logging.getLogger(__name__)


class BoxExam(Exam[Detector, BoxedImage]):
    order = "by missed and false boxes"
    legend = "Those are drawn in cyan, with a word."

    def __init__(self, data: Path, split: str | None = None) -> None:
        self.data, self._set = data, read_box_set(data)
        self.split, self.images = pick_split(data, dict(self._set.splits), split)
        if not any(image.classes for image in self.images):
            raise RowsightError(f"{data}: the '{self.split}' split has no boxes to score against")
        if self._set.origin:
            log.warning("%s is no real, published test: %s", data, self._set.origin)

    def take(self, model: Detector) -> Result:
        seen = count_trained_on(self.images, model.model.trained_on)
        tally, mistakes = BoxScores(self._set.classes), []
        for truth, found in answers(model, self.images, self._set.classes):
            tally.add(truth.boxes, truth.class_ids, found)
            missed, false = (
                int(x.sum()) for x in unmatched(truth, found[found.scores >= model.min_score])
            )
            mistakes.append(Mistakes(missed + false, f"{missed} missed, {false} false"))
        facts = {"images_trained_on": seen, "data_origin": self._set.origin}
        return Result(self.origin(model) | tally.scores(model.min_score) | facts, mistakes)

    def pictures(self, files: BoxedImage, models: Sequence[Detector]) -> list[np.ndarray]:
        rgb = files.read()
        pictures = [box_picture.draw(rgb, files.xyxy, [""] * len(files.xyxy), PICTURE_PX)]
        for model in models:
            [(truth, found)] = answers(model, [files], self._set.classes)
            missed, false = unmatched(truth, found := found[found.scores >= model.min_score])
            words = [*np.where(false, "false", "").tolist(), *["missed"] * missed.sum()]
            xyxy = np.vstack([found.boxes, truth.boxes[missed]])
            pictures.append(box_picture.draw(rgb, xyxy, words, PICTURE_PX))
        return pictures

    def headline(self, scores: Scores) -> dict[str, str]:
        names = {"ap50": "AP50", "ap": "AP 0.5:0.95", "precision": "Precision", "recall": "Recall"}
        return {name: f"{scores[key] or 0:.3f}" for key, name in names.items()}


def answers(
    detector: Detector, images: Sequence[BoxedImage], classes: Sequence[str]
) -> Iterator[tuple[Detections, Detections]]:
    """Each image's labels and all that is found in it, both with indices into `classes`."""
    as_labelled = _matching(detector, classes)

    def answer(image: BoxedImage) -> tuple[Detections, Detections]:
        found = detector.detect(image.read(), min_score=LEAST_SCORE)
        found = replace(found, class_ids=as_labelled[found.class_ids])
        class_ids = np.array([classes.index(name) for name in image.classes], int)
        truth = Detections(image.xyxy, np.ones(len(class_ids)), class_ids)
        return truth, found[found.class_ids >= 0]

    return parallel.each(answer, images, "scoring")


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
