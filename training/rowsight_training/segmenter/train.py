"""`rowsight train segmenter`: from labelled frames to a model file."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rowsight.camera.bands import Band
from rowsight.errors import RowsightError
from rowsight.inference.model_file import ModelFile, SegmenterMetadata
from rowsight.inference.settings import InferenceSettings
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.recordings.labels import LabelMap
from rowsight.weeding.scores import Confusion
from rowsight.weeding.segmenter import NetworkSegmenter
from rowsight.workflows.evaluate.weeding import confusions
from rowsight_training.frame_sets import FrameSets
from rowsight_training.loop import LossOf, Run, checkpoint_of, fit
from rowsight_training.provenance import provenance
from rowsight_training.segmenter.export import export
from rowsight_training.segmenter.networks.base import SegmenterNetwork
from rowsight_training.segmenter.networks.bonnet import Bonnet
from rowsight_training.segmenter.networks.default import IndexNetwork
from rowsight_training.segmenter.networks.segnet import SegNet
from rowsight_training.segmenter.networks.unet import UNet, UNetResNet50
from rowsight_training.segmenter.samples import AUGMENTATIONS, Augmentation, PatchSampler
from rowsight_training.segmenter.starting import start_from

NETWORKS: dict[str, type[SegmenterNetwork]] = {
    "default": IndexNetwork,
    "bonnet": Bonnet,
    "unet": UNet,
    "unet-resnet50": UNetResNet50,
    "segnet": SegNet,
}

_BATCH_SIZE = 10
_PATCH_PX, _FINE_TUNING_PATCH_PX = 256, 128  # in a few minutes, more steps beat more context
_DEFAULT_SCALE = 0.5
# As the network sees them: thinner leaves lose their detail, and wider ones their context.
_THINNEST_LEAF_PX, _USUAL_LEAF_PX, _WIDEST_LEAF_PX = 2.5, 6, 10
_STATISTICS_PATCHES = 48


@dataclass(frozen=True)
class Recipe:
    """The options of `rowsight train segmenter`, whose help describes them."""

    data: Path
    out: Path
    also: Sequence[Path] = ()
    synthetic_share: float = 0.5
    network: str | None = None
    augment: tuple[Augmentation, ...] = AUGMENTATIONS
    source: str | None = None
    crop: str | None = None
    bands: tuple[Band, ...] | None = None
    label_map: LabelMap | None = None
    scale: float | None = None
    patch_px: int | None = None
    px_per_mm: float | None = None
    validation: float | None = None
    caution: float = 2
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    resume: bool = False
    starter: bool = False
    credit: str | None = None
    licence: str = "not stated"


def train(recipe: Recipe) -> dict[str, Any] | None:
    """Train, write the model file and return its scores (None in all but the main process)."""
    recipe = replace(recipe, px_per_mm=recipe.px_per_mm or DatasetNote.of(recipe.data).px_per_mm)
    source = ModelFile.load(recipe.source, SegmenterMetadata) if recipe.source else None
    frames = FrameSets.find(recipe.data, recipe.label_map, recipe.validation, recipe.also)
    bands = recipe.bands or frames.bands(source.metadata.bands if source else None)
    frames.check(bands)
    if not (model := trained(recipe, frames, bands, source)):
        return None
    if frames.validation:
        segmenter = NetworkSegmenter(model, InferenceSettings())
        counts = confusions(segmenter, frames.validation)
        model.metadata.scores["validation"] = Confusion.of(counts).scores()
    model.save(recipe.out)
    checkpoint_of(recipe.out).unlink()
    return {"crop": model.metadata.crop, "bands": bands} | model.metadata.scores


def trained(
    recipe: Recipe,
    frames: FrameSets,
    bands: tuple[Band, ...],
    source: ModelFile[SegmenterMetadata] | None = None,
    *,
    int8: bool = True,
) -> ModelFile[SegmenterMetadata] | None:
    """The model, not yet saved. Its checkpoint is left beside `recipe.out`."""
    kind = _kind(recipe.network, source)
    scale = recipe.scale or _scale(source, recipe.px_per_mm, frames)
    shares = _shares(frames, recipe.synthetic_share)
    side_px = recipe.patch_px or (_FINE_TUNING_PATCH_PX if source else _PATCH_PX)
    side_px += -side_px % kind.input_multiple
    sampler = PatchSampler(shares, bands, scale, recipe.augment, side_px, kind.label_stride)
    rng = np.random.default_rng(recipe.seed)
    patches = torch.tensor(np.stack([sampler(n, rng)[0] for n in range(_STATISTICS_PATCHES)]))

    torch.manual_seed(recipe.seed)
    checkpoint = checkpoint_of(recipe.out)
    network = kind(bands, pretrained=not source and not checkpoint.exists())
    deviation, mean = torch.std_mean(patches.float(), dim=(0, 2, 3))
    network.mean[:, 0, 0], network.gain[:, 0, 0] = mean, 1 / (2 * deviation + 1)
    if source:
        start_from(source, network, patches)

    digests = frames.digests()
    limits = (recipe.minutes, recipe.steps)
    run = Run(checkpoint, *limits, recipe.seed, _BATCH_SIZE, kind.learning_rate, recipe.resume)
    if not fit(LossOf(network), sampler, run, _identity(recipe, kind, digests, bands, scale)):
        return None

    network.lean_towards_crop(recipe.caution)
    credit, licence = frames.described(recipe.credit, recipe.licence)
    return export(
        network,
        frames.real or frames.synthetic,
        recipe.out.stem,
        int8=int8,
        crop=recipe.crop or (source.metadata.crop if source else recipe.out.stem),
        starter=recipe.starter,
        input_scale=scale,
        px_per_mm=recipe.px_per_mm,
        training_data=provenance(credit, licence, digests, source),
    )


def _kind(name: str | None, source: ModelFile[SegmenterMetadata] | None) -> type[SegmenterNetwork]:
    if source is None:
        return NETWORKS[name or "default"]
    for kind in [NETWORKS[name]] if name else NETWORKS.values():
        if kind.architecture == source.metadata.architecture:
            return kind
    asked = f" as '{name}'" if name else ""
    raise RowsightError(f"{source.name}: cannot train a '{source.metadata.architecture}'{asked}")


def _shares(frames: FrameSets, synthetic: float) -> list[tuple[Sequence[FrameFiles], float]]:
    if frames.real and frames.synthetic:
        return [(frames.real, 1 - synthetic), (frames.synthetic, synthetic)]
    return [(frames.training, 1)]


def _identity(recipe: Recipe, kind: type[SegmenterNetwork], *data: object) -> str:
    """What a checkpoint must share with the run that resumes it, which may change the sampling."""
    network = () if kind is IndexNetwork else (kind.architecture,)
    return hashlib.sha256(repr((*data, recipe.label_map, *network)).encode()).hexdigest()


def _scale(
    source: ModelFile[SegmenterMetadata] | None, px_per_mm: float | None, frames: FrameSets
) -> float:
    """Show the network plants at the size that it knows, as far as their leaves allow."""
    scale = _DEFAULT_SCALE
    if source:
        known = source.metadata
        ratio = known.px_per_mm / px_per_mm if known.px_per_mm and px_per_mm else 1
        scale = known.input_scale * ratio
    if not _THINNEST_LEAF_PX <= scale * (width_px := frames.leaf_width_px()) <= _WIDEST_LEAF_PX:
        scale = round(_USUAL_LEAF_PX / width_px, 3)
    return float(np.clip(scale, 0.05, 1))
