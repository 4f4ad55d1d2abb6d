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
from rowsight.inference.session import InferenceSettings, Session
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.simulation.plants import draw_beet, draw_weed, paste
from rowsight.weeding.scores import Confusion
from rowsight.weeding.segmenter import NetworkSegmenter, network_input
from rowsight_training.onnx_weights import activation_ranges, to_graph
from rowsight_training.segmenter.network import ARCHITECTURE, INPUT_MULTIPLE, SegmenterNetwork

_CALIBRATION_FRAMES = 16
_TEST_CARDS, _CARD_PX = 8, 96
_MAX_TORCH_DIFFERENCE = 1  # level of 255, from rounding
_MIN_INT8_AGREEMENT = 0.95  # mIoU of the INT8 masks, taking the float masks as true

log = logging.getLogger(__name__)


def export(
    network: SegmenterNetwork, frames: Sequence[FrameFiles], name: str, **described: Any
) -> ModelFile[SegmenterMetadata]:
    """`frames` calibrate INT8; `described` is the metadata that the network does not hold."""
    frames = frames[:: -(-len(frames) // _CALIBRATION_FRAMES)]
    images = [frame.read(network.bands) for frame in frames]
    inputs = [
        network_input(split_bands(network.bands, *pair), described["input_scale"], INPUT_MULTIPLE)
        for pair in images
    ]
    network.eval().fix_index_for_export()
    graph = to_graph(network, inputs[0])
    with torch.no_grad():
        expected = network(torch.from_numpy(inputs[0])).numpy()
    metadata = SegmenterMetadata(
        classes=CLASS_NAMES,
        architecture=ARCHITECTURE,
        bands=network.bands,
        input_multiple=INPUT_MULTIPLE,
        plant_index=network.plant_index,
        activation_ranges=activation_ranges(graph, inputs),
        known_answer=_known_answer(network, 0),
        **described,
    )
    model = ModelFile(name, graph, metadata)
    metadata.known_answer = _steadiest_answer(model, network)

    in_float = Session(model, InferenceSettings(precision="float32")).run(inputs[0])
    difference = int(np.abs(in_float.astype(int) - expected).max())
    if difference > _MAX_TORCH_DIFFERENCE:
        raise RowsightError(f"{name}: the ONNX graph differs from torch by {difference} levels")
    agreement = _int8_agreement(model, images)
    metadata.scores = {
        "onnx_against_torch_levels": difference,
        "int8_against_float_miou": agreement,
    }
    if agreement < _MIN_INT8_AGREEMENT:
        log.warning("INT8 agrees with float only to mIoU %.3f; the model will run float", agreement)
        metadata.activation_ranges = {}
    return model


def _int8_agreement(
    model: ModelFile[SegmenterMetadata], images: list[tuple[np.ndarray, Any]]
) -> float:
    exact = NetworkSegmenter(model, InferenceSettings(precision="float32"))
    try:
        quick = NetworkSegmenter(model, InferenceSettings(precision="int8"))
    except RowsightError as error:
        log.warning("%s", error)
        return 0.0
    confusion = Confusion()
    for rgb, nir in images:
        confusion.add(exact.segment(rgb, nir).mask, quick.segment(rgb, nir).mask)
    return confusion.scores()["miou"]


def _steadiest_answer(
    model: ModelFile[SegmenterMetadata], network: SegmenterNetwork
) -> KnownAnswer:
    """Of several test cards, the one whose answer INT8 changes least."""
    answers = [_known_answer(network, seed) for seed in range(_TEST_CARDS)]
    in_int8 = compile_onnxruntime(derive(model, "int8", answers[0].input_shape), threads=1)
    return min(answers, key=lambda known: known.error(in_int8(known.given)))


@torch.no_grad()
def _known_answer(network: SegmenterNetwork, seed: int) -> KnownAnswer:
    """A test card of drawn plants on noise, so that the model file holds no training pixels."""
    rng = np.random.default_rng(seed)
    plants = np.zeros((_CARD_PX, _CARD_PX, 4), np.uint8)
    for draw in (draw_beet, draw_weed, draw_weed):
        paste(plants, draw(rng, 1.2), *rng.integers(_CARD_PX, size=2))
    leaf = np.array([1.2 if band in ("NIR", "G") else -0.5 for band in network.bands])
    card = leaf[:, None, None] * plants[..., 3] / 100 + rng.normal(0, 0.15, plants.shape[:2])
    given = (network.mean + torch.tensor(card) / network.gain).clamp(0, 255).byte()[None]
    return KnownAnswer.of(given.numpy(), network(given).numpy())
