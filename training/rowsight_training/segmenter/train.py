"""`rowsight train segmenter`: from labelled frames to a model file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from rowsight.camera.bands import Band
from rowsight.classes import CROP, WEED
from rowsight.errors import RowsightError
from rowsight.evaluation import score
from rowsight.inference.model_file import ModelFile, SegmenterMetadata
from rowsight.inference.session import InferenceSettings
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.recordings.labels import LabelMap
from rowsight.recordings.splits import find_splits, for_training
from rowsight.weeding.segmenter import NetworkSegmenter
from rowsight_training.loop import LossOf, Run, checkpoint_of, fit
from rowsight_training.onnx_weights import load_folded, weights_of
from rowsight_training.provenance import provenance
from rowsight_training.segmenter.export import export
from rowsight_training.segmenter.network import ARCHITECTURE, SegmenterNetwork
from rowsight_training.segmenter.samples import PatchSampler

_BATCH_SIZE = 10
_LEARNING_RATE = 1.5e-3
_DEFAULT_SCALE = 0.5
_STATISTICS_PATCHES = 48


@dataclass(frozen=True)
class Recipe:
    """The options of `rowsight train segmenter`, whose help describes them."""

    data: Path
    out: Path
    source: str | None
    crop: str | None
    bands: tuple[Band, ...] | None
    label_map: LabelMap | None
    scale: float | None
    px_per_mm: float | None
    validation: float
    caution: float
    minutes: float | None
    steps: int | None
    seed: int
    resume: bool
    starter: bool
    credit: str | None
    licence: str


def train(recipe: Recipe) -> dict[str, Any] | None:
    """Train, write the model file and return its scores (None in all but the main process)."""
    source = ModelFile.load(recipe.source, SegmenterMetadata) if recipe.source else None
    splits = find_splits(recipe.data, recipe.label_map)
    frames, validation = for_training(recipe.data, splits, recipe.validation)
    offered = min((frame.bands for frame in frames), key=len)
    wanted = source.metadata.bands if source else max((frame.bands for frame in frames), key=len)
    bands = recipe.bands or (tuple(b for b in wanted if b in offered) if source else wanted)
    _check_frames(frames, validation, bands or wanted, recipe.data)
    scale = recipe.scale or _inherited_scale(source, recipe.px_per_mm)

    torch.manual_seed(recipe.seed)
    sampler = PatchSampler(frames, bands, scale)
    rng = np.random.default_rng(recipe.seed)
    patches = torch.tensor(np.stack([sampler(n, rng)[0] for n in range(_STATISTICS_PATCHES)]))
    checkpoint = checkpoint_of(recipe.out)
    network = SegmenterNetwork(bands, pretrained=not source and not checkpoint.exists())
    deviation, mean = torch.std_mean(patches.float(), dim=(0, 2, 3))
    network.mean[:, 0, 0], network.gain[:, 0, 0] = mean, 1 / (2 * deviation + 1)
    if source:
        start_from(source, network, patches)

    digests = tuple(frame.digest() for frame in frames)
    identity = hashlib.sha256(repr((digests, bands, scale, recipe.label_map)).encode()).hexdigest()
    limits = (recipe.minutes, recipe.steps)
    run = Run(checkpoint, *limits, recipe.seed, _BATCH_SIZE, _LEARNING_RATE, recipe.resume)
    if not fit(LossOf(network), sampler, run, identity):
        return None

    credit = recipe.credit or f"{len(digests)} frames of {recipe.data.resolve().name}"
    network.lean_towards_crop(recipe.caution)
    model = export(
        network,
        frames,
        recipe.out.stem,
        crop=recipe.crop or (source.metadata.crop if source else recipe.out.stem),
        starter=recipe.starter,
        input_scale=scale,
        px_per_mm=recipe.px_per_mm,
        training_data=provenance(credit, recipe.licence, digests, source),
    )
    if validation:
        segmenter = NetworkSegmenter(model, InferenceSettings())
        model.metadata.scores["validation"] = score(segmenter, validation)
    model.save(recipe.out)
    checkpoint.unlink()
    return {"crop": model.metadata.crop, "bands": bands} | model.metadata.scores


def _check_frames(
    frames: list[FrameFiles], validation: list[FrameFiles], bands: tuple[Band, ...], data: Path
) -> None:
    """Read everything once, so that a bad file stops the run now and not in an hour."""
    missing = {CROP: "crop", WEED: "weed"}
    for index, frame in enumerate(tqdm(frames + validation, "checking", leave=False, disable=None)):
        labels = frame.read_labels(frame.read(bands)[0])
        if index < len(frames):
            missing = {kind: name for kind, name in missing.items() if kind not in labels}
    if missing:
        names = " or ".join(missing.values())
        raise RowsightError(f"{data}: the labels have no {names}; is --label-map needed?")


def _inherited_scale(source: ModelFile[SegmenterMetadata] | None, px_per_mm: float | None) -> float:
    """Show the network plants at the size that it knows, where both resolutions are known."""
    if source is None:
        return _DEFAULT_SCALE
    known = source.metadata
    ratio = known.px_per_mm / px_per_mm if known.px_per_mm and px_per_mm else 1
    return min(known.input_scale * ratio, 1)


def start_from(
    source: ModelFile[SegmenterMetadata], network: SegmenterNetwork, patches: torch.Tensor
) -> None:
    """Load a model file's weights. A band that it lacks starts with no influence."""
    if source.metadata.architecture != ARCHITECTURE:
        raise RowsightError(f"{source.name}: cannot train a '{source.metadata.architecture}'")
    weights, own = weights_of(source.graph), network.state_dict()
    for name, axis in (("mean", 0), ("gain", 0), ("stem.0.weight", 1)):
        by_band = dict(zip(source.metadata.bands, weights[name].unbind(axis), strict=True))
        fresh = (own[name] * (axis == 0)).unbind(axis)
        chosen = [by_band.get(band, new) for band, new in zip(network.bands, fresh, strict=True)]
        weights[name] = torch.stack(chosen, axis)
    if source.metadata.plant_index.keys() == set(network.index_bands):
        network.plant_index = source.metadata.plant_index
    network.mean.copy_(weights["mean"])
    network.fix_index_for_export()
    load_folded(network, weights, patches)
