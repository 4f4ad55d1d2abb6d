"""Grading photos in files, and scoring a grader against labelled trays."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.errors import RowsightError
from rowsight.recordings.images import photos_named, read_image, write_image
from rowsight.recordings.splits import count_trained_on, pick_split
from rowsight.recordings.tray_folder import Labelling, find_tray_splits
from rowsight.reports import tray_picture
from rowsight.trays.finder import TrayError
from rowsight.trays.grader import Grading, TrayGrader
from rowsight.trays.grades import Layout
from rowsight.trays.scores import CellScores

log = logging.getLogger(__name__)


def grade_files(
    grader: TrayGrader, paths: Sequence[Path], layout: Layout, out: Path | None, **placing: Any
) -> Iterator[dict[str, Any]]:
    """An entry for each photo; a folder stands for those in it. A refused one is all unknown."""
    paths = photos_named(paths, unique_stems=out is not None)
    for path in tqdm(paths, "grading", unit="tray", leave=False, disable=None):
        try:
            grading = grader.grade(rgb := read_image(path, colour=True), layout, **placing)
        except RowsightError as error:
            refusal = (
                error.of(path)
                if isinstance(error, TrayError)
                else TrayError("bad_image", str(error))
            )
            cells = [["unknown"] * layout.columns] * layout.rows
            yield {
                "image": str(path),
                "cells": cells,
                "refused": refusal.cause,
                "error": str(refusal),
            }
            continue
        if out:
            write_image(out / f"{path.stem}.graded.jpg", tray_picture.draw(rgb, grading))
            write_image(out / f"{path.stem}.labels.png", grading.label_image)
        yield {"image": str(path)} | _described(grading)


def _described(grading: Grading) -> dict[str, Any]:
    numbers = {"confidence": grading.confidence, "leaf_area": grading.leaf_area}
    rounded = {
        key: a.astype(float).round(3).tolist() for key, a in numbers.items() if a is not None
    }
    return {"cells": grading.cells} | rounded | {"corners": grading.grid.corners.round(1).tolist()}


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
