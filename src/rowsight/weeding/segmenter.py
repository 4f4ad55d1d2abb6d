"""Soil, crop and weed for every pixel of a frame.

The question is split. "Plant or soil" compares a weighted sum of the bands, the plant index, with
a threshold at full resolution, which keeps thin leaves sharp. A small network on the reduced frame
supplies that threshold, place by place, and says "crop or weed". The published networks have no
index, and their threshold alone decides.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rowsight.camera.bands import MAX_PIXELS, Band, resample, size_wh, split_bands
from rowsight.errors import RowsightError
from rowsight.inference.model_file import ModelFile, SegmenterMetadata
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings
from rowsight.memory import keep_small_blocks
from rowsight.settings import validate

NO_MODEL = "vegetation"
"""The name of the mode with no model, where all vegetation is weed."""

MAX_ENLARGEMENT = 2.0


@dataclass(frozen=True)
class Segmentation:
    plants: np.ndarray
    """HxW uint8: 255 on vegetation, 0 on soil."""
    weed_score: np.ndarray
    """uint8, covering the frame at a lower resolution: 0 is surely crop, 255 surely weed."""

    @cached_property
    def mask(self) -> np.ndarray:
        """HxW uint8 class ids: 0 soil, 1 crop, 2 weed."""
        ids = cv2.resize(self.weed_score, size_wh(self.plants))
        cv2.threshold(ids, 127, 1, cv2.THRESH_BINARY, dst=ids)
        ids += 1
        return cv2.bitwise_and(ids, self.plants, dst=ids)


class Segmenter(ABC):
    """Get one from `Segmenter.load`."""

    name: str
    crop: str | None = None
    runtime = "no network"
    needs_acknowledging = True
    """Whether a config must name it before a machine may be armed with it."""
    trained_on: frozenset[str] = frozenset()
    """The digests of the training frames."""

    @staticmethod
    def load(model: str | Path, **settings: Any) -> "Segmenter":
        """Load a shipped model by name, a model file, or `vegetation`.

        The settings are those of a config's `inference` section: runtime, precision and threads.
        """
        inference = validate(InferenceSettings, settings, Path(model))
        keep_small_blocks()
        if model == NO_MODEL:
            return VegetationSegmenter()
        return NetworkSegmenter(ModelFile.load(model, SegmenterMetadata), inference)

    @abstractmethod
    def bands_read(self, offered: Sequence[Band]) -> tuple[Band, ...]:
        """The bands that `segment` needs from a camera that has those offered."""

    @abstractmethod
    def segment(
        self,
        rgb: np.ndarray | None = None,
        nir: np.ndarray | None = None,
        *,
        px_per_mm: float | None = None,
    ) -> Segmentation:
        """Segment aligned uint8 images: `rgb` is HxWx3 and `nir` HxW.

        Give `px_per_mm` if the ground resolution differs from that of the training frames.
        """


class NetworkSegmenter(Segmenter):
    def __init__(self, model: ModelFile[SegmenterMetadata], settings: InferenceSettings) -> None:
        self.metadata = model.metadata
        self._session = Session(model, settings)
        self.name, self.runtime = model.name, str(self._session)
        self.bands, self.crop = model.metadata.bands, model.metadata.crop
        self.needs_acknowledging = model.metadata.starter
        self.trained_on = frozenset(model.metadata.training_data.frame_digests)

    def bands_read(self, offered: Sequence[Band]) -> tuple[Band, ...]:
        return self.bands

    def segment(
        self,
        rgb: np.ndarray | None = None,
        nir: np.ndarray | None = None,
        *,
        px_per_mm: float | None = None,
    ) -> Segmentation:
        planes = split_bands(self.bands, rgb, nir)
        # Before the network, whose threads spin for a while afterwards and slow OpenCV's.
        index = plant_index(dict(zip(self.bands, planes, strict=True)), self.metadata.plant_index)
        reduced = network_input(planes, self._scale(px_per_mm), self.metadata.input_multiple)
        threshold, weed_score = self._session.run(reduced)[0]
        plants = cv2.compare(index, cv2.resize(threshold, size_wh(index)), cv2.CMP_GT, dst=index)
        return Segmentation(plants, weed_score)

    @property
    def coarsest_px_per_mm(self) -> float:
        return self.metadata.input_scale * (self.metadata.px_per_mm or 0) / MAX_ENLARGEMENT

    def _scale(self, px_per_mm: float | None) -> float:
        trained, scale = self.metadata.px_per_mm, self.metadata.input_scale
        if px_per_mm is None or trained is None:
            return scale
        if not px_per_mm >= self.coarsest_px_per_mm:
            raise RowsightError(
                f"{px_per_mm:.2g} px/mm is too coarse for '{self.name}', trained at {trained:.2g}"
            )
        return scale * trained / px_per_mm


class VegetationSegmenter(Segmenter):
    """Calls all vegetation weed: by NDVI if there is a NIR image, else by excess green."""

    name = NO_MODEL

    # Each weighted sum is zero at its threshold: an NDVI of 0.25, or 2G - R - B = 0.1 (R + G + B).
    NDVI: Mapping[Band, float] = {"R": -0.625, "NIR": 0.375}
    EXCESS_GREEN: Mapping[Band, float] = {"R": -1.1 / 4.1, "G": 1.9 / 4.1, "B": -1.1 / 4.1}
    NOISE_LEVELS = 2

    def bands_read(self, offered: Sequence[Band]) -> tuple[Band, ...]:
        return tuple(self.NDVI if "NIR" in offered else self.EXCESS_GREEN)

    def segment(
        self,
        rgb: np.ndarray | None = None,
        nir: np.ndarray | None = None,
        *,
        px_per_mm: float | None = None,
    ) -> Segmentation:
        weights = self.EXCESS_GREEN if nir is None else self.NDVI
        planes = split_bands(list(weights), rgb, nir)
        index = plant_index(dict(zip(weights, planes, strict=True)), weights)
        level = round(index_offset(weights)) + self.NOISE_LEVELS
        plants = cv2.threshold(index, level, 255, cv2.THRESH_BINARY)[1]
        return Segmentation(plants, np.full((1, 1), 255, np.uint8))


def network_input(planes: list[np.ndarray], scale: float, multiple: int) -> np.ndarray:
    """Reduce planes to 1xCxHxW, stretching each side to the nearest size that the network takes."""
    width, height = (max(round(n * scale / multiple), 1) * multiple for n in size_wh(planes[0]))
    if width * height > MAX_PIXELS / 2:
        raise RowsightError(f"the frame needs a {width}x{height} network input, which is too large")
    return np.stack([resample(plane, width, height) for plane in planes])[None]


def index_offset(weights: Mapping[Band, float]) -> float:
    """What the plant index adds to its weighted sum so as never to be negative."""
    return -255 * sum(weight for weight in weights.values() if weight < 0)


def plant_index(planes: Mapping[Band, np.ndarray], weights: Mapping[Band, float]) -> np.ndarray:
    """The smoothed, weighted sum. It fits uint8, as the weights' magnitudes add up to one."""
    if not weights:
        return np.full(next(iter(planes.values())).shape, 128, np.uint8)
    (first, gain), *others = weights.items()
    index, offset = planes[first], index_offset(weights)
    if not others:
        index = cv2.convertScaleAbs(index, alpha=gain, beta=offset)
    for band, weight in others:
        index = cv2.addWeighted(index, gain, planes[band], weight, offset)
        gain, offset = 1, 0
    return smooth(index)


def smooth(image: np.ndarray) -> np.ndarray:
    """Take the sensor's noise out of the plant-or-soil test."""
    return cv2.GaussianBlur(image, (5, 5), 0)
