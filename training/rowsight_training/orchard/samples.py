"""Training samples for a detector: mosaics of labelled images, at many sizes."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from rowsight.camera.bands import resample, size_wh
from rowsight.orchard import boxes
from rowsight.orchard.detector import PADDING_LEVEL
from rowsight.recordings.boxes.box_set import BoxedImage
from rowsight.recordings.images import upright_size_wh
from rowsight_training.orchard.light import relight

_CACHE_BYTES = 2_000_000_000
_SMALLEST_PX = 11  # in an image's pixels
_ZOOM_RANGE = (0.15, 3.5)  # against the model's own scale
_MOSAIC_SHARE, _ON_AN_OBJECT, _PADDED = 0.4, 0.75, 0.1
_CLOSE_UPS, _FAR_VIEWS = 0.04, 0.07  # without them, the extremes get boxes of middling size
_CANDIDATES, _SHARP_ZOOM = 3, 1.4
_LEAST_VISIBLE, _LEAST_SIDE_PX = 0.2, 2.5

Piece = tuple[np.ndarray, np.ndarray]
"""Pixels, and a row of x1, y1, x2, y2 and class for each object in them."""


def object_sizes(images: Sequence[BoxedImage]) -> np.ndarray:
    return np.sqrt(np.concatenate([boxes.areas(image.xyxy) for image in images]))


class Mosaics:
    """With `any_size`, objects appear from 12 px up; otherwise at 0.5 to 1.5 times their own."""

    def __init__(
        self,
        images: Sequence[BoxedImage],
        classes: Sequence[str],
        patch_wh: tuple[int, int],
        scale: float,
        *,
        any_size: bool,
    ) -> None:
        self._images, self._patch_wh, self._scale = images, patch_wh, scale
        self._ids = {name: index for index, name in enumerate(classes)}
        self._any_size = any_size
        self._largest = max(1.3 * np.percentile(object_sizes(images), 98), 2 * _SMALLEST_PX)
        most_bytes = 3 * max(np.prod(upright_size_wh(image.rgb)) for image in images)
        self._pixels = lru_cache(int(_CACHE_BYTES / most_bytes))(BoxedImage.read)

    def __call__(self, rng: np.random.Generator) -> Piece:
        width, height = self._patch_wh
        if rng.random() < _MOSAIC_SHARE or not self._any_size:
            x, y = (rng.uniform(0.25, 0.75, 2) * self._patch_wh).astype(int)
            rows = [
                _join(self._piece(x, h, rng), self._piece(width - x, h, rng), 1)
                for h in (y, height - y)
            ]
            rgb, labels = _join(rows[0], rows[1], 0)
        else:
            rgb, labels = self._piece(width, height, rng)
        rgb = relight(rgb, rng)
        if rng.random() < _PADDED:
            rgb[: (edge := int(rng.integers(1, 16)))] = PADDING_LEVEL
            labels = _within(labels, (0, edge, width, height))
        for axis, chance in ((0, 0.5), (1, 0.15)):
            if rng.random() < chance:
                rgb = cv2.flip(rgb, 1 - axis)
                labels[:, [axis, axis + 2]] = self._patch_wh[axis] - labels[:, [axis + 2, axis]]
        return rgb, labels

    def _piece(self, width: int, height: int, rng: np.random.Generator) -> Piece:
        """From one image, and from more where that is too small at its zoom."""
        image, even_zoom = self._choose(rng)
        rgb, zoom = self._pixels(image), even_zoom * np.exp(rng.normal(0, 0.05, 2))
        own = np.minimum((width, height), np.ceil(size_wh(rgb) * zoom)).astype(int)
        window = np.minimum(np.ceil(own / zoom), size_wh(rgb)).astype(int)
        corner = rng.random(2) * (size_wh(rgb) - window)
        if len(image.xyxy) and rng.random() < _ON_AN_OBJECT:
            corner = rng.choice(boxes.centres(image.xyxy)) - rng.uniform(0.1, 0.9, 2) * window
        x, y = corner.clip(0, size_wh(rgb) - window).round().astype(int)
        pixels = resample(rgb[y : y + window[1], x : x + window[0]], *own)
        xyxy = (image.xyxy - (x, y, x, y)) * np.tile(own / window, 2)
        labels = np.column_stack([xyxy, [self._ids[name] for name in image.classes]])
        piece = pixels, _within(labels, (0, 0, *own))
        if own[0] < width:
            piece = _join(piece, self._piece(width - own[0], own[1], rng), 1)
        if own[1] < height:
            piece = _join(piece, self._piece(width, height - own[1], rng), 0)
        return piece

    def _choose(self, rng: np.random.Generator) -> tuple[BoxedImage, float]:
        """An image and its zoom. Enlarging blurs, so of a few it takes one that needs little."""
        drawn = rng.integers(len(self._images), size=_CANDIDATES).tolist()
        images = [self._images[n] for n in drawn]
        if not self._any_size or not len(images[0].xyxy):
            return images[0], self._scale * rng.uniform(0.5, 1.5)
        # A piece holds many small objects and few large ones, so large is drawn more often.
        wanted = _SMALLEST_PX * (self._largest / _SMALLEST_PX) ** rng.triangular(0, 0.9, 1)
        if (draw := rng.random()) < _CLOSE_UPS:
            wanted = self._largest * rng.uniform(1, 2.4)
        elif draw > 1 - _FAR_VIEWS:
            wanted = _SMALLEST_PX * rng.uniform(0.8, 1.35)
        offers = [(i, wanted / np.median(object_sizes([i]))) for i in images if len(i.xyxy)]
        image, zoom = min(offers, key=lambda offer: max(offer[1], _SHARP_ZOOM))
        return image, self._scale * np.clip(zoom, *_ZOOM_RANGE)


def _within(labels: np.ndarray, frame: tuple[int, ...]) -> np.ndarray:
    cut = labels.copy()
    cut[:, :4] = labels[:, :4].clip(frame[:2] * 2, frame[2:] * 2)
    is_wide = (boxes.sizes_wh(cut[:, :4]) >= _LEAST_SIDE_PX).all(axis=1)
    return cut[is_wide & (boxes.areas(cut) >= _LEAST_VISIBLE * boxes.areas(labels))]


def _join(first: Piece, second: Piece, axis: int) -> Piece:
    shift = np.zeros(5)
    shift[[1 - axis, 3 - axis]] = first[0].shape[axis]
    return np.concatenate([first[0], second[0]], axis), np.vstack([first[1], second[1] + shift])
