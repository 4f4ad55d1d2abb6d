"""Writing a trained detector as a model file, checked against torch and in INT8."""

import logging
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from rowsight.errors import RowsightError
from rowsight.inference.model_file import DetectorMetadata, ModelFile
from rowsight.inference.settings import InferenceSettings
from rowsight.orchard.box_models import OwnModel
from rowsight.orchard.detector import DetectionSettings, Detector
from rowsight.orchard.scores import LEAST_SCORE, BoxScores
from rowsight_training.onnx_weights import (
    activation_ranges,
    known_answer,
    round_as_stored,
    to_graph,
)
from rowsight_training.orchard.head import INPUT_MULTIPLE, DetectorNetwork
from rowsight_training.orchard.samples import Piece

_CARD_PX = 96
_MAX_INT8_LOSS = 0.015  # of AP50, on training samples
_USUAL_MIN_SCORE = 0.3

log = logging.getLogger(__name__)


def planes_of(rgb: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rgb.transpose(2, 0, 1))


def export(
    network: DetectorNetwork, samples: Sequence[Piece], name: str, **described: Any
) -> ModelFile[DetectorMetadata]:
    """`samples` calibrate and check INT8; `described` is what the network does not hold."""
    card = planes_of(_test_card())[None]
    metadata = DetectorMetadata(
        architecture=network.architecture,
        levels=network.levels,
        input_multiple=INPUT_MULTIPLE,
        min_score=_USUAL_MIN_SCORE,
        known_answer=known_answer(network, card),
        **described,
    )
    model = ModelFile(name, to_graph(network, card, output_rank=3), metadata)
    round_as_stored(model)
    inputs = [planes_of(rgb)[None] for rgb, _ in samples[::4]]
    metadata.activation_ranges = activation_ranges(model.graph, inputs)
    in_float = _ap50(model, samples, "float32")
    try:
        loss = in_float - _ap50(model, samples, "int8")
    except RowsightError as error:  # it misses the known answer, which float has just given
        log.info("%s", error)
        loss = 1.0
    metadata.scores = {"int8_ap50_loss": round(loss, 4)}
    if loss > _MAX_INT8_LOSS:
        log.warning("INT8 would cost this model boxes, so it will run in float, more slowly")
        metadata.activation_ranges = {}
    return model


def _ap50(model: ModelFile[DetectorMetadata], samples: Sequence[Piece], precision: Any) -> float:
    own = OwnModel(model, InferenceSettings(precision=precision))
    detector = Detector(own, DetectionSettings(scale=1, min_score=LEAST_SCORE))
    scores = BoxScores(detector.classes)
    for rgb, labels in samples:
        scores.add(labels[:, :4], labels[:, 4].astype(int), detector.detect(rgb))
    return scores.scores(None)["ap50"]


def _test_card() -> np.ndarray:
    """Discs on green noise, so that the model file holds no training pixels."""
    rng = np.random.default_rng(0)
    blotches = rng.uniform(0.3, 1.6, (_CARD_PX // 6, _CARD_PX // 6, 1)) * (70, 110, 50)
    card = cv2.resize(blotches.astype(np.uint8), (_CARD_PX, _CARD_PX))
    for centre, radius in (((28, 30), 16), ((70, 64), 10), ((30, 76), 6)):
        cv2.circle(card, centre, radius, (200, 50, 50), cv2.FILLED, cv2.LINE_AA)
    return card
