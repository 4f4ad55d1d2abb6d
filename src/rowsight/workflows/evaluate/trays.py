"""Scoring a grader against labelled trays."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rowsight import parallel
from rowsight.recordings.splits import count_trained_on, pick_split
from rowsight.recordings.tray_folder import Labelling, TrayFiles, find_tray_splits
from rowsight.reports import tray_picture
from rowsight.reports.tray_text import score_rows
from rowsight.trays.finder import TrayError
from rowsight.trays.grader import Grading, TrayGrader
from rowsight.trays.grades import Layout
from rowsight.trays.scores import CellScores, wrong_cells
from rowsight.workflows.evaluate.exam import PICTURE_PX, Exam, Mistakes, Result, Scores

log = logging.getLogger(__name__)


class TrayExam(Exam[TrayGrader, TrayFiles]):
    """A tray that is refused counts as all unknown."""

    order = "by cells that are wrongly picked or skipped"
    legend = "Such a cell has a white ring. Healthy is ●, weak △, empty ✕ and unknown ◇."

    def __init__(self, data: Path, split: str | None, given: Labelling) -> None:
        self.data, self._given = data, given
        self.split, self.images = pick_split(data, find_tray_splits(data), split)

    def take(self, model: TrayGrader) -> Result:
        seen = count_trained_on(self.images, model.model.trained_on)
        scores, refusals, mistakes = CellScores(), [], []
        graded = parallel.each(lambda files: self._graded(files, model), self.images, "scoring")
        for files, (_, labels, grading) in zip(self.images, graded, strict=True):
            if isinstance(grading, TrayError):
                refusals.append(grading.of(files.rgb))
                scores.add_refused(labels)
                mistakes.append(Mistakes(labels.size, f"refused: {grading}"))
                continue
            scores.add(labels, grading.grades, grading.confidence)
            wrong = wrong_cells(labels, grading.grades)
            picks, total = int((wrong & grading.pick).sum()), int(wrong.sum())
            mistakes.append(Mistakes(total, f"{picks} false picks, {total - picks} wrong skips"))
        if len(refusals) == len(self.images):
            raise refusals[0]
        for refusal in refusals:
            log.warning("%s", refusal)
        return Result(self.origin(model) | scores.scores() | {"trays_trained_on": seen}, mistakes)

    def pictures(self, files: TrayFiles, models: Sequence[TrayGrader]) -> list[np.ndarray]:
        pictures = []
        for model in models:
            rgb, labels, answer = self._graded(files, model)
            grading = answer if isinstance(answer, Grading) else None
            wrong: Any = (
                np.argwhere(wrong_cells(labels, grading.grades)).tolist() if grading else []
            )
            pictures.append(tray_picture.draw(rgb, grading, wrong, PICTURE_PX))
        return [
            tray_picture.draw_labels(rgb, grading.grid if grading else None, labels, PICTURE_PX),
            *pictures,
        ]

    def headline(self, scores: Scores) -> dict[str, str]:
        return {name: text for name, text in score_rows(scores).items() if name[0] != " "}

    def _graded(
        self, files: TrayFiles, grader: TrayGrader
    ) -> tuple[np.ndarray, np.ndarray, Grading | TrayError]:
        rgb, labels, grid = files.read_labels(self._given, grader.finder)
        placing: dict[str, Any] = {
            "rectified": self._given.rectified,
            "corners": self._given.corners,
        }
        if grid:
            placing = {"rectified": True} if grid.fills(rgb) else {"corners": grid.corners}
        try:
            return rgb, labels, grader.grade(rgb, Layout(*labels.shape), **placing)
        except TrayError as error:
            return rgb, labels, error
