"""`rowsight annotate`: a model's boxes as the labels of a new YOLO data set."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from rowsight import shipped
from rowsight.camera.bands import size_wh
from rowsight.errors import MissingExtraError, RowsightError
from rowsight.files import copy_file, file_digest
from rowsight.orchard.boxes import Detections, areas, suppress
from rowsight.orchard.detector import Detector
from rowsight.recordings.boxes import yolo
from rowsight.recordings.images import read_image

COCO_MIN_SCORE, COCO_MAX_OVERLAP = 0.7, 0.2


class Annotator(NamedTuple):
    find: Callable[[np.ndarray], Detections]
    classes: tuple[str, ...]
    description: str


def load_annotator(
    model: str, classes: list[str] | None, min_score: float | None, side_px: int | None = None
) -> Annotator:
    """A Rowsight model or a YOLO export keeps its own cuts; a COCO detector takes the paper's."""
    if model in shipped.names(shipped.MODELS, ".onnx") or Path(model).is_file():
        detector = Detector.load(model, min_score=min_score)
        name = detector.name + (f" {file_digest(Path(model))}" if Path(model).is_file() else "")
        find: Callable[[np.ndarray], Detections] = detector.detect
        known, least, overlap = detector.classes, detector.min_score, 1.0
        wanted = classes or (["apple"] if "apple" in known else known)
    else:
        try:
            from rowsight_training.orchard import coco_detectors
        except ModuleNotFoundError:
            raise MissingExtraError("synthesis") from None
        find = coco = coco_detectors.load(model, side_px)
        name = (Path(model).name if Path(model).is_dir() else model) + f" at {coco.side_px} px"
        known, wanted, overlap = coco.classes, classes or ["apple"], COCO_MAX_OVERLAP
        least = COCO_MIN_SCORE if min_score is None else min_score
    if unknown := set(wanted) - set(known):
        raise RowsightError(f"{model}: has no class '{min(unknown)}'")
    new_ids = np.array([wanted.index(name) if name in wanted else -1 for name in known])

    def chosen(rgb: np.ndarray) -> Detections:
        found = find(rgb)
        xyxy = found.boxes.clip(0, size_wh(rgb) * 2)
        found = Detections(xyxy, found.scores, new_ids[found.class_ids])
        is_kept = (found.class_ids >= 0) & (found.scores >= least) & (areas(xyxy) > 0)
        return suppress(found[is_kept], overlap)

    return Annotator(chosen, tuple(wanted), f"model-labelled by {name}, from a score of {least:g}")


def annotate(images: Path, annotator: Annotator, out: Path, split: str | None) -> Counter[str]:
    """Copy the images to `out` with their labels. A run that was stopped goes on where it was."""
    description = yolo.description_in(images) if images.is_dir() else None
    found = yolo.image_splits(images, description)
    splits = {name: part for name, part in found.items() if part and split in (None, "all", name)}
    if not splits:
        raise RowsightError(f"{images}: no images" + f" in a '{split}' split" * bool(split))
    if out.resolve().is_relative_to(images.resolve()):
        raise RowsightError(f"{out}: lies among the images; use another --out")
    copies = {
        path: out / "images" / name.replace("all", "train") / path.name
        for name, part in splits.items()
        for path in part
    }
    twin, count = Counter(copy.with_suffix("") for copy in copies.values()).most_common(1)[0]
    if count > 1:
        raise RowsightError(f"{images}: {count} images are named '{twin.name}'; rename them")
    origin = "; ".join(filter(None, [yolo.origin_of(description), annotator.description]))
    folders = sorted({copy.parent.name for copy in copies.values()})
    yolo.claim(out, folders, annotator.classes, origin)

    done: Counter[str] = Counter()
    for path, copy in tqdm(copies.items(), "annotating", unit="image", leave=False, disable=None):
        if copy.exists():
            if file_digest(copy) != file_digest(path):
                raise RowsightError(f"{copy}: is another image than {path}; use another --out")
            done["already there"] += 1
            continue
        boxes = annotator.find(rgb := read_image(path, colour=True))
        yolo.write_labels(copy, size_wh(rgb), boxes.boxes, boxes.class_ids)
        copy_file(path, copy)
        done.update(images=1, boxes=len(boxes))
    return done
