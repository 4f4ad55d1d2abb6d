"""Grading photos in files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rowsight import parallel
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

    def graded(path: Path) -> dict[str, Any]:
        try:
            grading = grader.grade(rgb := read_image(path, colour=True), layout, **placing)
        except TrayError as error:
            return _refused(path, layout, error.of(path))
        except RowsightError as error:
            return _refused(path, layout, TrayError("bad_image", str(error)))
        if out:
            write_image(out / f"{path.stem}.graded.jpg", tray_picture.draw(rgb, grading))
            write_image(out / f"{path.stem}.labels.png", grading.label_image)
        return {"image": str(path)} | _described(grading)

    return parallel.each(graded, photos_named(paths, unique_stems=out is not None), "grading")


def _refused(path: Path, layout: Layout, refusal: TrayError) -> dict[str, Any]:
    cells = [["unknown"] * layout.columns] * layout.rows
    return {"image": str(path), "cells": cells, "refused": refusal.cause, "error": str(refusal)}


def _described(grading: Grading) -> dict[str, Any]:
    numbers = {"confidence": grading.confidence, "leaf_area": grading.leaf_area}
    rounded = {
        key: a.astype(float).round(3).tolist() for key, a in numbers.items() if a is not None
    }
    return {"cells": grading.cells} | rounded | {"corners": grading.grid.corners.round(1).tolist()}
