"""`rowsight train detector`: from images with boxes to a model file."""

import hashlib
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from rowsight import parallel
from rowsight.errors import RowsightError
from rowsight.inference.model_file import DetectorMetadata, ModelFile
from rowsight.inference.settings import InferenceSettings
from rowsight.orchard.box_models import OwnModel
from rowsight.orchard.detector import DetectionSettings, Detector
from rowsight.orchard.scores import BoxScores
from rowsight.recordings.boxes.box_set import BoxedImage
from rowsight.recordings.boxes.folders import read_box_set
from rowsight.recordings.images import upright_size_wh
from rowsight.recordings.splits import for_training, without_leaks
from rowsight.workflows.evaluate.orchard import answers
from rowsight_training.loop import LossOf, Run, checkpoint_of, fit
from rowsight_training.orchard.export import export, planes_of
from rowsight_training.orchard.head import assign
from rowsight_training.orchard.presets import PRESETS, Preset, build, restored
from rowsight_training.orchard.samples import Mosaics, object_sizes
from rowsight_training.orchard.teaching import Taught
from rowsight_training.provenance import provenance

_FINE_TUNING_PACE = 0.3
_CHECK_PIXELS, _STATISTICS_PIXELS = 6_000_000, 1_500_000
_LARGEST_USUAL_PX = 48  # a median object is shown to the network no larger
_MIN_SCORE_RANGE = (0.15, 0.5)


@dataclass(frozen=True)
class Recipe:
    """The options of `rowsight train detector`, whose help describes them."""

    data: Path
    out: Path
    validation: float
    also: list[Path]
    preset: str | None
    steps: int | None
    seed: int
    resume: bool
    minutes: float | None = None
    source: str | None = None
    teacher: str | None = None
    scale: float | None = None
    credit: str | None = None
    licence: str = "not stated"


class TrainingSet:
    """A recipe's images, all read once, so that a bad file stops the run now."""

    def __init__(self, recipe: Recipe) -> None:
        main, *others = sets = [read_box_set(data) for data in (recipe.data, *recipe.also)]
        splits = {name: sorted(part, key=_by_scene) for name, part in main.splits.items()}
        self.images, self.validation = for_training(recipe.data, splits, recipe.validation)
        self.classes, held_out = main.classes, self.validation + splits.get("test", [])
        for data, other in zip(recipe.also, others, strict=True):
            if strange := set(other.classes) - set(self.classes):
                raise RowsightError(f"{data}: its class '{min(strange)}' is not in {recipe.data}")
            self.images += without_leaks(for_training(data, other.splits, 0)[0], held_out)
        if not any(image.classes for image in self.images):
            raise RowsightError(f"{recipe.data}: no boxes to train on")
        for _ in parallel.each(BoxedImage.read, self.images + self.validation, "checking"):
            pass
        self.digests = tuple(image.digest() for image in self.images)
        named = " and ".join(data.resolve().name for data in (recipe.data, *recipe.also))
        credit = recipe.credit or f"{len(self.images)} images of {named}"
        self.description = "; ".join([credit, *(each.origin for each in sets if each.origin)])

    def identity(self, *settings: object) -> str:
        labels = [(image.xyxy.tobytes(), image.classes) for image in self.images]
        return hashlib.sha256(repr((self.digests, labels, settings)).encode()).hexdigest()


def train(recipe: Recipe) -> dict[str, Any] | None:
    """Train, write the model file and return its scores (None in all but the main process)."""
    source, teacher = (
        ModelFile.load(name, DetectorMetadata) if name else None
        for name in (recipe.source, recipe.teacher)
    )
    preset, data = _preset(recipe.preset, source), TrainingSet(recipe)
    scale = recipe.scale or _scale(preset, data.images)
    mosaics = Mosaics(data.images, data.classes, preset.patch_wh, scale, any_size=not preset.epochs)
    rng, pixels = np.random.default_rng(recipe.seed), math.prod(preset.patch_wh)
    samples = [mosaics(rng) for _ in range(math.ceil(_CHECK_PIXELS / pixels))]
    some = samples[: math.ceil(_STATISTICS_PIXELS / pixels)]
    batch = torch.tensor(np.stack([planes_of(rgb) for rgb, _ in some]))

    torch.manual_seed(recipe.seed)
    checkpoint = checkpoint_of(recipe.out)
    if source:
        network = restored(source, data.classes, batch)
    else:
        network = build(preset.architecture, len(data.classes), pretrained=not checkpoint.exists())
    objective: nn.Module = LossOf(network)
    if teacher:
        objective = Taught(network, restored(teacher, teacher.metadata.classes, batch))

    def sample(number: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        rgb, labels = mosaics(rng)
        return planes_of(rgb), assign(network.levels, preset.patch_wh, labels[:, :4], labels[:, 4])

    steps = recipe.steps
    if preset.epochs and not (steps or recipe.minutes):
        steps = preset.epochs * math.ceil(len(data.images) / preset.batch_size)
    rate = preset.learning_rate * (_FINE_TUNING_PACE if source and not preset.epochs else 1)
    run = Run(
        checkpoint, recipe.minutes, steps, recipe.seed, preset.batch_size, rate, recipe.resume,
        preset.schedule, weight_decay=preset.weight_decay,
    )  # fmt: skip
    identity = data.identity(preset.architecture, scale, recipe.source, recipe.teacher)
    if not fit(objective, sample, run, identity):
        return None

    terms = provenance(data.description, recipe.licence, data.digests, source)
    terms = provenance(terms.description, terms.licence, terms.frame_digests, teacher)
    model = export(
        network, samples, recipe.out.stem, classes=data.classes, input_scale=scale,
        training_data=terms,
    )  # fmt: skip
    if any(image.classes for image in data.validation):
        _validate(model, data)
    model.save(recipe.out)
    checkpoint.unlink()
    return model.metadata.scores


def _validate(model: ModelFile[DetectorMetadata], data: TrainingSet) -> None:
    """Score the held-out images, and cut where they give the best F1."""
    detector = Detector(OwnModel(model, InferenceSettings()), DetectionSettings())
    compared = BoxScores(data.classes)
    for truth, found in answers(detector, data.validation, data.classes):
        compared.add(truth.boxes, truth.class_ids, found)
    best = compared.scores(None)["min_score"] or 0
    model.metadata.min_score = float(np.clip(best, *_MIN_SCORE_RANGE))
    model.metadata.scores["validation"] = compared.scores(model.metadata.min_score)


def _by_scene(image: BoxedImage) -> bytes:
    """An order that mixes the scenes and keeps `tree7_1`, `tree7_2` and so on together."""
    scene = re.sub(r"\d+$", "", image.rgb.stem)
    return hashlib.sha256(scene.encode()).digest()


def _preset(name: str | None, source: ModelFile[DetectorMetadata] | None) -> Preset:
    offered = [PRESETS[name]] if name else list(PRESETS.values())
    if source is None:
        return offered[0]
    for preset in offered:
        if preset.architecture == source.metadata.architecture:
            return preset
    raise RowsightError(
        f"{source.name}: is a '{source.metadata.architecture}', not a '{offered[0].architecture}'"
    )


def _scale(preset: Preset, images: list[BoxedImage]) -> float:
    if preset.scale is None:
        usual = np.median([max(upright_size_wh(image.rgb)) for image in images])
        return float(np.clip(max(preset.patch_wh) / usual, 0.02, 4))
    return float(np.clip(_LARGEST_USUAL_PX / np.median(object_sizes(images)), 0.02, preset.scale))
