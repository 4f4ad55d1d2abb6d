"""The networks that propose boxes: the interface, and Rowsight's own."""

from typing import Protocol

import numpy as np

from rowsight.inference.model_file import DetectorMetadata, ModelFile
from rowsight.inference.session import Runner, Session
from rowsight.inference.settings import InferenceSettings
from rowsight.orchard import anchors
from rowsight.orchard.boxes import Detections

MAX_CANDIDATES = 4000
"""The best boxes of one pass that go on to suppression."""


class BoxModel(Protocol):
    name: str
    classes: tuple[str, ...]
    runner: Runner
    trained_on: frozenset[str]
    tile_wh: tuple[int, int]
    """The largest input."""
    overview_from_px: float
    """An input whose sides are longer may hold objects that are too large for the network."""
    min_score: float
    max_overlap: float
    votes: bool

    def scale_for(self, size_wh: tuple[int, int]) -> float:
        """The network's pixels for each of an image's."""

    def input_wh(self, size_wh: tuple[int, int]) -> tuple[int, int]:
        """The input that holds this many of the network's pixels."""

    def propose(self, planes: np.ndarray, min_score: float) -> Detections:
        """From uint8 1x3xHxW, in its pixels, before suppression."""


def best_of(scores: np.ndarray, least: float) -> np.ndarray:
    chosen = np.flatnonzero(scores >= least)
    if len(chosen) > MAX_CANDIDATES:
        return chosen[np.argpartition(scores[chosen], -MAX_CANDIDATES)[-MAX_CANDIDATES:]]
    return chosen


class OwnModel:
    tile_wh = (1536, 1536)  # a 1920 px frame is one pass
    overview_from_px: float = 192
    max_overlap = 0.5
    votes = True

    def __init__(self, model: ModelFile[DetectorMetadata], settings: InferenceSettings) -> None:
        self._metadata, self.name = model.metadata, model.name
        self.classes, self.min_score = model.metadata.classes, model.metadata.min_score
        self.trained_on = frozenset(model.metadata.training_data.frame_digests)
        self.runner: Runner = Session(model, settings)

    def scale_for(self, size_wh: tuple[int, int]) -> float:
        return self._metadata.input_scale

    def input_wh(self, size_wh: tuple[int, int]) -> tuple[int, int]:
        multiple = self._metadata.input_multiple
        return -(-size_wh[0] // multiple) * multiple, -(-size_wh[1] // multiple) * multiple

    def propose(self, planes: np.ndarray, min_score: float) -> Detections:
        output = self.runner.run(planes)[0]
        chosen = best_of(output[anchors.BOX_FIELDS - 1], max(min_score * 255, 1))
        shares = output[:, chosen].T / np.float32(255)
        slots = anchors.slots(self._metadata.levels, *planes.shape[2:])[chosen]
        scores, class_ids = shares[:, anchors.BOX_FIELDS - 1], np.zeros(len(chosen), int)
        if len(self.classes) > 1:  # one class has no output of its own
            chances = shares[:, anchors.BOX_FIELDS :]
            scores, class_ids = scores * chances.max(axis=1), chances.argmax(axis=1)
        found = Detections(np.hstack(anchors.corners(shares, slots)), scores, class_ids)
        return found[scores >= min_score]
