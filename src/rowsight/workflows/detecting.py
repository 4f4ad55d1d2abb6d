"""Detecting in image files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rowsight import parallel
from rowsight.errors import RowsightError
from rowsight.orchard.detector import Detector
from rowsight.recordings.images import photos_named, read_image, write_image
from rowsight.reports import box_picture


def detect_files(
    detector: Detector, paths: Sequence[Path], out: Path | None
) -> Iterator[dict[str, Any]]:
    """An entry for each image; a folder stands for those in it. A bad one has an `error`."""

    def described(path: Path) -> dict[str, Any]:
        try:
            found = detector.detect(rgb := read_image(path, colour=True, allow_grey=True))
        except RowsightError as error:
            return {
                "image": str(path),
                "boxes": [],
                "scores": [],
                "classes": [],
                "error": str(error),
            }
        names = [detector.classes[class_id] for class_id in found.class_ids]
        if out:
            named = len(detector.classes) > 1
            labels = [
                f"{n} " * named + f"{s:.2f}" for n, s in zip(names, found.scores, strict=True)
            ]
            picture = box_picture.draw(rgb, found.boxes, labels, side_px=2560)
            write_image(out / f"{path.stem}.boxes.jpg", picture)
        return {
            "image": str(path),
            "boxes": found.boxes.astype(float).round(1).tolist(),
            "scores": found.scores.astype(float).round(4).tolist(),
            "classes": names,
        }

    return parallel.each(described, photos_named(paths, unique_stems=out is not None), "detecting")
