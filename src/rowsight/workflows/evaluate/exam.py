"""One split of a labelled data set, on which any model of its job can be scored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from rowsight.recordings.splits import Files

Model = TypeVar("Model")
Scores = dict[str, Any]

PICTURE_PX = 640


class Mistakes(NamedTuple):
    """A model's, in one image."""

    weight: float
    text: str


class Result(NamedTuple):
    scores: Scores
    mistakes: list[Mistakes]


class Exam(ABC, Generic[Model, Files]):
    data: Path
    split: str
    images: Sequence[Files]

    order: str
    """How mistakes are weighed, and below, how the pictures are to be read."""
    legend: str

    @abstractmethod
    def take(self, model: Model) -> Result: ...

    @abstractmethod
    def pictures(self, files: Files, models: Sequence[Model]) -> list[np.ndarray]:
        """An image with its labels, then with each model's answer."""

    @abstractmethod
    def headline(self, scores: Scores) -> dict[str, str]:
        """The scores that matter most, by name."""

    def origin(self, model: Any) -> Scores:
        return {"model": model.name, "runtime": model.runtime, "split": self.split}
