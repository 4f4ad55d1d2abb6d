"""Grading photos in files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.errors import RowsightError
from rowsight.recordings.images import photos_named, read_image, write_image
from rowsight.reports import tray_picture
from rowsight.trays.finder import TrayError
from rowsight.trays.grader import Grading, TrayGrader
from rowsight.trays.grades import Layout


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
