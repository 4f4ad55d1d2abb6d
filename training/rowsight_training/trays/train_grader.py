"""`rowsight train tray-grader`: from labelled or simulated trays to a model file."""

from typing import Any

import numpy as np
import torch

from rowsight.errors import RowsightError
from rowsight.inference.model_file import GraderMetadata, ModelFile
from rowsight.trays.grades import HEALTHY, MIN_LEAF_AREA, WEAK_BELOW
from rowsight_training.loop import LossOf, Run, checkpoint_of, fit
from rowsight_training.onnx_weights import load_folded, weights_of
from rowsight_training.trays import nursery
from rowsight_training.trays.calibration import calibrate
from rowsight_training.trays.example import Example
from rowsight_training.trays.grader_samples import patch_of
from rowsight_training.trays.networks import CELL_PX, GraderNetwork
from rowsight_training.trays.recipe import Recipe, Trays

_BATCH_SIZE = 6
_LEARNING_RATE, _FINE_TUNING_RATE = 2e-3, 4e-4
_PATCHES_PER_SIMULATED_TRAY = 7
_SIMULATED_EVERY = 3  # keeps what the labels do not teach: leaf area, lodging and overlap
_STATISTICS_PATCHES = 24
_SIZES = {  # the first of equals wins
    "min_leaf_area": (MIN_LEAF_AREA, 0.0),
    "weak_below": (WEAK_BELOW, 0.4, 0.6, 0.3, 0.7, 0.2, 0.0),
}
_TRAYS_FOR_SIZES = 30


def train(recipe: Recipe) -> dict[str, Any] | None:
    """Train, write the model file and return its scores (None in all but the main process)."""
    source = ModelFile.load(recipe.source, GraderMetadata) if recipe.source else None
    if source and source.metadata.architecture != GraderNetwork.architecture:
        raise RowsightError(f"{source.name}: cannot train a '{source.metadata.architecture}'")
    trays, checkpoint = Trays(recipe), checkpoint_of(recipe.out)
    simulated = nursery.Nursery(nursery.example, _PATCHES_PER_SIMULATED_TRAY, recipe.seed)

    def draw(number: int, rng: np.random.Generator) -> Example:
        if not trays.training:
            return simulated(number, rng)
        if number % _SIMULATED_EVERY == 0:
            return simulated(number // _SIMULATED_EVERY, rng)
        return trays.example(trays.training[rng.integers(len(trays.training))])

    def sample(number: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        return patch_of(draw(number, rng), rng)

    torch.manual_seed(recipe.seed)
    network = GraderNetwork(pretrained=not source and not checkpoint.exists())
    if source:
        rng = np.random.default_rng(recipe.seed)
        patches = np.stack([sample(n, rng)[0] for n in range(_STATISTICS_PATCHES)])
        load_folded(network, weights_of(source.graph), torch.tensor(patches))
    rate = _FINE_TUNING_RATE if source else _LEARNING_RATE
    run = Run(
        checkpoint, recipe.minutes, recipe.steps, recipe.seed, _BATCH_SIZE, rate, recipe.resume
    )
    if not fit(LossOf(network), sample, run, trays.identity("tray grader")):
        return None

    held_out = trays.held_out(nursery.example)
    temperature = calibrate(network, held_out)
    model = trays.export(
        network,
        source,
        architecture=network.architecture,
        cell_px=CELL_PX,
        output="cells",
        weak_below=source.metadata.weak_below if source else WEAK_BELOW,
        min_leaf_area=source.metadata.min_leaf_area if source else MIN_LEAF_AREA,
        scores={"temperature": round(temperature, 2)},
    )
    if any(HEALTHY in labels for labels in trays.labels):
        _adopt_growers_sizes(model, trays)
    model.metadata.scores["validation"] = trays.score(model, held_out)
    model.save(recipe.out)
    checkpoint.unlink()
    return model.metadata.scores


def _adopt_growers_sizes(model: ModelFile[GraderMetadata], trays: Trays) -> None:
    """Set the sizes under which a seedling is weak to those that agree best with the labels."""
    examples = [trays.example(files) for files in trays.training[:_TRAYS_FOR_SIZES]]
    for key, candidates in _SIZES.items():
        accuracies = []
        for candidate in candidates:
            setattr(model.metadata, key, candidate)
            accuracies.append(trays.score(model, examples)["accuracy"])
        setattr(model.metadata, key, candidates[np.argmax(accuracies)])
