"""Average precision, by COCO's reference code, and what is found at one score."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from rowsight.orchard.boxes import Detections, areas, overlaps, sizes_wh

LEAST_SCORE = 0.001
"""Average precision is taken over all boxes down to this score."""

SMALL_PX = (12, 20)

_MAX_DETECTIONS = 1000  # COCO's 100 is fewer than a tree bears


class BoxScores:
    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._truths: list[dict[str, Any]] = []
        self._found: list[dict[str, Any]] = []
        self._images = 0

    def add(self, xyxy: np.ndarray, class_ids: np.ndarray, found: Detections) -> None:
        """One image's labels and detections, both with indices into `classes`."""
        self._append(self._truths, Detections(xyxy, np.ones(len(xyxy)), class_ids))
        self._append(self._found, found)
        self._images += 1

    def scores(self, min_score: float | None) -> dict[str, Any]:
        """Precision and recall are at IoU 0.5 and `min_score`, or at the score with the best F1."""
        result = self._evaluate()
        precision = result.eval["precision"][..., 0, 0]  # by IoU, recall and class
        labelled = np.flatnonzero(precision[0, 0] >= 0).tolist()
        images = [image for image in result.evalImgs if image]
        scores = np.concatenate([image["dtScores"] for image in images])
        order = np.argsort(-scores)
        matches = np.concatenate([image["dtMatches"][0] for image in images])[order].astype(int)
        if min_score is None and len(scores):
            f1 = np.cumsum(matches > 0) / (np.arange(len(scores)) + 1 + len(self._truths))
            min_score = round(float(scores[order][f1.argmax()]), 2)
        matches = matches[scores[order] >= (min_score or 0)]
        is_found = np.isin([truth["id"] for truth in self._truths], matches)
        sides = np.sqrt([truth["area"] for truth in self._truths])
        is_small = (sides >= SMALL_PX[0]) & (sides <= SMALL_PX[1])
        return {
            "images": self._images,
            "objects": len(self._truths),
            "ap50": float(precision[0, :, labelled].mean()),
            "ap75": float(precision[5, :, labelled].mean()),
            "ap": float(precision[..., labelled].mean()),
            "ap50_by_class": {self._classes[n]: float(precision[0, :, n].mean()) for n in labelled},
            "min_score": min_score,
            "precision": float((matches > 0).mean()) if len(matches) else None,
            "recall": float(is_found.mean()),
            "small_objects": int(is_small.sum()),
            "small_recall": float(is_found[is_small].mean()) if is_small.any() else None,
        }

    def _append(self, entries: list[dict[str, Any]], found: Detections) -> None:
        xywh = np.hstack([found.boxes[:, :2], sizes_wh(found.boxes)])
        columns = (xywh, areas(found.boxes), found.scores, found.class_ids)
        for box, area, score, class_id in zip(*(c.tolist() for c in columns), strict=True):
            identity = {"id": len(entries) + 1, "image_id": self._images, "category_id": class_id}
            entries.append(identity | {"bbox": box, "area": area, "score": score, "iscrowd": 0})

    def _evaluate(self) -> COCOeval:
        with contextlib.redirect_stdout(io.StringIO()):
            result = COCOeval(self._indexed(self._truths), self._indexed(self._found), "bbox")
            result.params.maxDets = [_MAX_DETECTIONS]
            result.params.areaRng = result.params.areaRng[:1]
            result.evaluate()
            result.accumulate()
        return result

    def _indexed(self, annotations: list[dict[str, Any]]) -> COCO:
        indexed = COCO()
        indexed.dataset = {
            "images": [{"id": n} for n in range(self._images)],
            "categories": [{"id": n} for n in range(len(self._classes))],
            "annotations": annotations,
        }
        indexed.createIndex()
        return indexed


def unmatched(truth: Detections, found: Detections) -> tuple[np.ndarray, np.ndarray]:
    """Which labels were missed, and which boxes are false, at IoU 0.5. The best box picks first."""
    shared = overlaps(found.boxes, truth.boxes) * np.equal.outer(found.class_ids, truth.class_ids)
    missed, false = np.ones(len(truth), bool), np.ones(len(found), bool)
    for number in np.argsort(-found.scores):
        if (free := shared[number] * missed).max(initial=0) >= 0.5:
            missed[free.argmax()] = false[number] = False
    return missed, false


def spread(runs: Sequence[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The mean and the sample standard deviation of each average precision."""
    columns = {key: [run[key] for run in runs] for key in ("ap50", "ap75", "ap")}
    return {
        key: {
            "mean": float(np.mean(values)),
            "deviation": float(np.std(values, ddof=1)) if len(values) > 1 else None,
        }
        for key, values in columns.items()
    }
