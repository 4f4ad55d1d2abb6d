"""Scoring a grader against labelled trays."""

import logging
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.recordings.splits import count_trained_on, pick_split
from rowsight.recordings.tray_folder import Labelling, find_tray_splits
from rowsight.trays.finder import TrayError
from rowsight.trays.grader import TrayGrader
from rowsight.trays.grades import Layout
from rowsight.trays.scores import CellScores

log = logging.getLogger(__name__)


def evaluate_trays(
    grader: TrayGrader, data: Path, split: str | None, given: Labelling
) -> dict[str, Any]:
    """A tray that is refused counts as all unknown."""
    split, trays = pick_split(data, find_tray_splits(data), split)
    seen = count_trained_on(trays, grader.model.trained_on)
    scores, refusals = CellScores(), []
    for files in tqdm(trays, "scoring", unit="tray", leave=False, disable=None):
        rgb, labels, grid = files.read_labels(given, grader.finder)
        placing: dict[str, Any] = {"rectified": given.rectified, "corners": given.corners}
        if grid:
            placing = {"rectified": True} if grid.fills(rgb) else {"corners": grid.corners}
        try:
            grading = grader.grade(rgb, Layout(*labels.shape), **placing)
            scores.add(labels, grading.grades, grading.confidence)
        except TrayError as error:
            refusals.append(error.of(files.rgb))
            scores.add_refused(labels)
    if len(refusals) == len(trays):
        raise refusals[0]
    for refusal in refusals:
        log.warning("%s", refusal)
    origin = {"model": grader.name, "runtime": grader.runtime, "split": split}
    return origin | scores.scores() | {"trays_trained_on": seen}
