"""What `train tray-grader` and `train cyclegan` share: their options, data and model file."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn
from tqdm import tqdm

from rowsight.inference.model_file import GraderMetadata, ModelFile
from rowsight.inference.settings import InferenceSettings
from rowsight.recordings.images import photos_in
from rowsight.recordings.splits import for_training, without_leaks
from rowsight.recordings.tray_folder import Labelling, TrayFiles, find_tray_splits
from rowsight.simulation.trays.bare_tray import MARGIN
from rowsight.trays.cell_models import CellModel
from rowsight.trays.finder import TrayFinder
from rowsight.trays.grader import GradingSettings, TrayGrader
from rowsight.trays.scores import CellScores
from rowsight_training.onnx_weights import known_answer, to_graph
from rowsight_training.provenance import provenance
from rowsight_training.trays import nursery
from rowsight_training.trays.example import Example

SIMULATED = "simulated"
"""Given as DATA, it stands for an endless supply of simulated trays."""

_STORED_CELL_PX = 64
_CACHED_TRAYS = 800  # about 3 GB of 200-cell trays


@dataclass(frozen=True)
class Recipe:
    """The options of the command, whose help describes them."""

    data: Path
    out: Path
    source: str | None
    labelling: Labelling
    validation: float
    minutes: float | None
    steps: int | None
    seed: int
    resume: bool
    credit: str | None
    licence: str
    preset: str = "narrow"
    paired: bool = False


class Trays:
    """A recipe's labelled trays, all checked at once. It has none if they are simulated."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self.training: list[TrayFiles] = []
        self.validation: list[TrayFiles] = []
        if str(recipe.data) != SIMULATED or recipe.data.exists():
            splits = find_tray_splits(recipe.data)
            self.training, self.validation = for_training(recipe.data, splits, recipe.validation)
            self._held_back = self.validation + splits.get("test", [])
        self.example = lru_cache(_CACHED_TRAYS)(self._read)
        files = tqdm(self.validation + self.training, "checking", leave=False, disable=None)
        self.labels = [self.example(tray).labels for tray in files][len(self.validation) :]
        self.digests = tuple(tray.digest() for tray in self.training)

    @cached_property
    def finder(self) -> TrayFinder:
        return TrayFinder(InferenceSettings())

    def unlabelled(self) -> list[TrayFiles]:
        """The photos in `unlabelled/`, taken as framed like the first labelled one."""
        if not self.training:
            return []
        first = self.training[0].read(self._recipe.labelling, self.finder)
        self._like_first = self._recipe.labelling._replace(
            layout=first.grid.layout, rectified=first.grid.fills(first.rgb)
        )
        photos = [TrayFiles(path, None) for path in photos_in(self._recipe.data / "unlabelled")]
        photos = without_leaks(photos, self._held_back)
        for files in tqdm(photos, "checking", leave=False, disable=None):
            self.example(files)
        return photos

    def identity(self, *settings: object) -> str:
        """Stands for the data and settings of a run."""
        labels = [labels.tobytes() for labels in self.labels]
        described = repr((self.digests, labels, self._recipe.source, settings))
        return hashlib.sha256(described.encode()).hexdigest()

    def export(
        self, network: nn.Module, source: ModelFile | None, **described: Any
    ) -> ModelFile[GraderMetadata]:
        recipe, card = self._recipe, nursery.known_input()
        credit = recipe.credit or f"{len(self.digests)} trays of {recipe.data.resolve().name}"
        terms = (credit, recipe.licence) if self.training else (nursery.CREDIT, nursery.LICENCE)
        metadata = GraderMetadata(
            known_answer=known_answer(network, card),
            training_data=provenance(*terms, self.digests, source),
            **described,
        )
        return ModelFile(recipe.out.stem, to_graph(network, card), metadata)

    def held_out(self, simulate: Callable[[np.random.Generator], Example]) -> list[Example]:
        return (
            [*map(self.example, self.validation)] if self.training else nursery.held_out(simulate)
        )

    def score(
        self, model: ModelFile[GraderMetadata], examples: Sequence[Example]
    ) -> dict[str, Any]:
        """As the exported model does on its runtime, which must also give the known answer."""
        grader = TrayGrader(
            CellModel.of(model, InferenceSettings()), self.finder, GradingSettings()
        )
        scores = CellScores()
        for example in examples:
            grading = grader.decide(example.rgb, example.grid)
            scores.add(example.labels, grading.grades, grading.confidence)
        return scores.scores()

    def _read(self, files: TrayFiles) -> Example:
        rgb, grid, labels = files.read(
            self._recipe.labelling if files.labels else self._like_first, self.finder
        )
        return Example(grid.rectify(rgb, _STORED_CELL_PX, MARGIN), labels)
