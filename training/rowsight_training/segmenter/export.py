"""Writing a trained segmenter as a model file, checked against torch and in INT8."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rowsight.camera.bands import split_bands
from rowsight.classes import CLASS_NAMES
from rowsight.errors import RowsightError
from rowsight.inference.model_file import KnownAnswer, ModelFile, SegmenterMetadata
from rowsight.inference.precision import derive
from rowsight.inference.runtimes import compile_onnxruntime
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.simulation.plants import draw_beet, draw_weed, paste
from rowsight.weeding.scores import Confusion
from rowsight.weeding.segmenter import NetworkSegmenter, network_input
from rowsight_training.onnx_weights import (
    activation_ranges,
    known_answer,
    round_as_stored,
    to_graph,
)
from rowsight_training.segmenter.networks.base import SegmenterNetwork

_TEST_CARDS, _CARD_PX = 8, 96
_MAX_TORCH_DIFFERENCE = 1  # level of 255, from rounding
_MIN_INT8_AGREEMENT = 0.95  # mIoU of the INT8 masks, taking the float masks as true

log = logging.getLogger(__name__)


def export(
    network: SegmenterNetwork,
    frames: Sequence[FrameFiles],
    name: str,
    *,
    int8: bool,
    **described: Any,
) -> ModelFile[SegmenterMetadata]:
    """`frames` calibrate INT8; `described` is the metadata that the network does not hold."""
    wanted = network.calibration_frames if int8 else 0
    frames = frames[:: -(-len(frames) // max(wanted, 1))]
    images = [frame.read(network.bands) for frame in frames]
    sizing = described["input_scale"], network.input_multiple
    inputs = [network_input(split_bands(network.bands, *pair), *sizing) for pair in images]
    network.eval().fix_for_export()
    metadata = SegmenterMetadata(
        classes=CLASS_NAMES,
        architecture=network.architecture,
        bands=network.bands,
        input_multiple=network.input_multiple,
        plant_index=network.plant_index,
        known_answer=known_answer(network, _test_card(network, 0)),
        **described,
    )
    model = ModelFile(name, to_graph(network, metadata.known_answer.given.copy()), metadata)
    metadata.scores = {"onnx_against_torch_levels": _torch_difference(model, network, inputs[0])}
    round_as_stored(model)
    if not wanted:
        return model

    metadata.activation_ranges = activation_ranges(model.graph, inputs)
    metadata.known_answer = _steadiest_answer(model, network)
    metadata.scores["int8_against_float_miou"] = agreement = _int8_agreement(model, images)
    if agreement < _MIN_INT8_AGREEMENT:
        log.warning("INT8 would change this model's masks, so it will run in float, more slowly")
        metadata.activation_ranges = {}
    return model


@torch.no_grad()
def _torch_difference(model: ModelFile, network: SegmenterNetwork, given: np.ndarray) -> int:
    in_onnx = Session(model, InferenceSettings(precision="float32")).run(given)
    differences = np.abs(in_onnx.astype(int) - network(torch.from_numpy(given)).numpy())
    if (levels := int(np.quantile(differences, network.exact_share))) > _MAX_TORCH_DIFFERENCE:
        raise RowsightError(f"{model.name}: the ONNX graph differs from torch by {levels} levels")
    return levels


def _int8_agreement(
    model: ModelFile[SegmenterMetadata], images: list[tuple[np.ndarray, Any]]
) -> float:
    exact = NetworkSegmenter(model, InferenceSettings(precision="float32"))
    try:
        quick = NetworkSegmenter(model, InferenceSettings(precision="int8"))
    except RowsightError as error:  # it misses the known answer, which float has just given
        log.info("%s", error)
        return 0.0
    confusion = Confusion()
    for rgb, nir in images:
        confusion.add(exact.segment(rgb, nir).mask, quick.segment(rgb, nir).mask)
    return confusion.scores()["miou"]


def _steadiest_answer(
    model: ModelFile[SegmenterMetadata], network: SegmenterNetwork
) -> KnownAnswer:
    """Of several test cards, the one whose answer INT8 changes least."""
    cards = [_test_card(network, seed) for seed in range(_TEST_CARDS)]
    in_float, in_int8 = (
        compile_onnxruntime(derive(model, "onnxruntime", precision, cards[0].shape), threads=1)
        for precision in ("float32", "int8")
    )
    answers = [KnownAnswer.of(card, in_float(card)) for card in cards]
    return min(answers, key=lambda known: known.error(in_int8(known.given)))


def _test_card(network: SegmenterNetwork, seed: int) -> np.ndarray:
    """Drawn plants on noise, so that the model file holds no training pixels."""
    rng = np.random.default_rng(seed)
    plants = np.zeros((_CARD_PX, _CARD_PX, 4), np.uint8)
    for draw in (draw_beet, draw_weed, draw_weed):
        paste(plants, draw(rng, 1.2), *rng.integers(_CARD_PX, size=2))
    leaf = np.array([1.2 if band in ("NIR", "G") else -0.5 for band in network.bands])
    card = leaf[:, None, None] * plants[..., 3] / 100 + rng.normal(0, 0.15, plants.shape[:2])
    return (network.mean + torch.tensor(card) / network.gain).clamp(0, 255).byte()[None].numpy()
