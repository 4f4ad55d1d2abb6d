"""Finding apples, or whatever else a model knows, in an image of any size."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import Field

from rowsight.camera.bands import MAX_PIXELS, checked_image, resample, size_wh
from rowsight.errors import RowsightError
from rowsight.inference.model_file import DetectorMetadata, ModelFile, is_own, read_graph
from rowsight.inference.settings import InferenceSettings
from rowsight.orchard import boxes
from rowsight.orchard.box_models import BoxModel, OwnModel
from rowsight.orchard.boxes import Detections
from rowsight.orchard.tiling import OVERLAP_PX, Tile, tiles
from rowsight.orchard.yolo_export import YoloExport
from rowsight.settings import Section, validate

PADDING_LEVEL = 114

_VOTING_OVERLAP, _SAME_OBJECT = 0.6, 0.5  # as IoU
_FAINT = 0.05  # boxes that score less are too many, and weigh too little, to vote
_OVERVIEW_REDUCTION = 4
_LARGE_PX = OVERLAP_PX / 2  # in the pixels of the finer pass
_INSIDE = 0.8


class DetectionSettings(Section):
    min_score: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Boxes that score less are dropped. The model's, if not given.",
    )
    max_overlap: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Of two boxes with a larger IoU, the better stays. The model's, if not given.",
    )
    scale: float | None = Field(
        None,
        ge=0.02,
        le=4,
        description="The network's pixels for each of the image's. The model's, if not given.",
    )
    classes: tuple[str, ...] | None = Field(
        None, min_length=1, description="The classes to report. All, if not given."
    )


class Detector:
    def __init__(self, model: BoxModel, settings: DetectionSettings) -> None:
        self.model, self.name, self.runtime = model, model.name, str(model.runner)
        self.classes, self.settings = model.classes, settings
        self.min_score = model.min_score if settings.min_score is None else settings.min_score
        self._max_overlap = settings.max_overlap or model.max_overlap
        if unknown := set(settings.classes or ()) - set(self.classes):
            known = ", ".join(self.classes)
            raise RowsightError(f"{self.name}: has no class '{min(unknown)}', only {known:.200}")
        self._wanted = np.isin(self.classes, settings.classes or self.classes)

    @classmethod
    def load(cls, model: str | Path = "apple", **settings: Any) -> "Detector":
        """A shipped model, a model file, or a YOLOv5 or Ultralytics ONNX export.

        The settings are `min_score`, `max_overlap`, `scale`, `classes`, `runtime`, `precision`
        and `threads`.
        """
        own = {key: settings.pop(key) for key in DetectionSettings.model_fields if key in settings}
        inference = validate(InferenceSettings, settings, Path(model))
        return cls(load_box_model(model, inference), validate(DetectionSettings, own, Path(model)))

    def detect(self, rgb: np.ndarray, *, min_score: float | None = None) -> Detections:
        """From HxWx3 uint8: boxes in its pixels, best first."""
        rgb = checked_image(rgb, "rgb", (3,))
        least = self.min_score if min_score is None else min_score
        found = self._search(rgb, self.settings.scale or self.model.scale_for(size_wh(rgb)), least)
        found = replace(found, boxes=found.boxes.clip(0, np.array(size_wh(rgb) * 2, np.float32)))
        return found[boxes.sizes_wh(found.boxes).min(axis=1) >= 1]

    def _search(self, rgb: np.ndarray, scale: float, least: float) -> Detections:
        """A reduced copy is searched too, for what is too large for the network or a tile."""
        width, height = (max(round(side * scale), 1) for side in size_wh(rgb))
        if width * height > MAX_PIXELS:
            raise RowsightError(f"at scale {scale:g} the image is over {MAX_PIXELS} pixels")
        scaled = resample(rgb, width, height)
        parts = [self._tile(scaled, t, least) for t in tiles((width, height), self.model.tile_wh)]
        found = parts[0]
        if len(parts) > 1:  # at a seam, two tiles report one object
            found = boxes.suppress(Detections.joined(parts), min(self._max_overlap, _SAME_OBJECT))
        if len(parts) > 1 or min(width, height) > self.model.overview_from_px:
            overview = self._search(scaled, 1 / _OVERVIEW_REDUCTION, least)
            found = _merged(found, overview[boxes.areas(overview.boxes) > _LARGE_PX**2])
        return found.moved(np.divide(size_wh(rgb), (width, height)), 0)

    def _tile(self, scaled: np.ndarray, tile: Tile, least: float) -> Detections:
        (x, y), (width, height) = tile.corner_xy, tile.size_wh
        full_width, full_height = self.model.input_wh(tile.size_wh)
        left, top = (full_width - width) // 2, (full_height - height) // 2
        planes = np.full((1, 3, full_height, full_width), PADDING_LEVEL, np.uint8)
        inner = planes[0, :, top : top + height, left : left + width]
        cv2.split(scaled[y : y + height, x : x + width], list(inner))
        proposed = self.model.propose(planes, least)
        has_area = boxes.sizes_wh(proposed.boxes).min(axis=1) > 0
        proposed = proposed[has_area & self._wanted[proposed.class_ids]]
        found = boxes.suppress(proposed, self._max_overlap)
        if self.model.votes:
            is_faint, voters = found.scores < _FAINT, proposed[proposed.scores >= _FAINT]
            voted = boxes.vote(found[~is_faint], voters, _VOTING_OVERLAP)
            apart = boxes.suppress(voted, self._max_overlap)  # voting can draw two together
            found = Detections.joined([apart, found[is_faint]])
        found = found.moved(1, np.array([x - left, y - top]))
        return found[tile.owns(boxes.centres(found.boxes))]


def load_box_model(model: str | Path, settings: InferenceSettings) -> BoxModel:
    path, graph = read_graph(model)
    if is_own(graph):
        return OwnModel(ModelFile.of(path, graph, DetectorMetadata), settings)
    return YoloExport(path, graph, settings)


def _merged(fine: Detections, large: Detections) -> Detections:
    """Best first, without the parts of better, large boxes and the worse of two alike."""
    same_class = np.equal.outer(large.class_ids, fine.class_ids)
    large_wins = np.greater.outer(large.scores, fine.scores)
    is_same = same_class & (boxes.overlaps(large.boxes, fine.boxes) > _SAME_OBJECT)
    inside = boxes.intersections(large.boxes, fine.boxes) > _INSIDE * boxes.areas(fine.boxes)
    is_part = (large_wins & (is_same | same_class & inside)).any(axis=0)
    is_copy = (is_same & ~large_wins & ~is_part).any(axis=1)
    found = Detections.joined([fine[~is_part], large[~is_copy]])
    return found[np.argsort(-found.scores, kind="stable")]
