"""Aligning the NIR image with the RGB image of a camera whose sensors share one lens."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rowsight.camera.calibration import Intrinsics

_KNOT_SPACING_PX = 8


class Registration:
    """Resamples NIR images so that each pixel sees the same ray as that RGB pixel."""

    def __init__(
        self, rgb: Intrinsics, nir: Intrinsics, *, measured: ArrayLike | None = None
    ) -> None:
        """`measured` is a 2x3 map from RGB to NIR pixels, which overrules the intrinsics."""
        self._rgb, self._nir = rgb, nir
        self._is_aligned = measured is None and rgb == nir
        self._nir_from_rgb = (nir.matrix @ np.linalg.inv(rgb.matrix))[:2]
        self._map = None
        if measured is not None:
            self._nir_from_rgb = np.array(measured)
        elif _lens(rgb) != _lens(nir):
            self._map = _dense_map(rgb, nir)

    def align(self, image: np.ndarray) -> np.ndarray:
        self._nir.check_size(image)
        if self._is_aligned:
            return image
        if self._map is not None:
            return cv2.remap(image, *self._map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.warpAffine(
            image,
            self._nir_from_rgb,
            self._rgb.size_wh,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _lens(camera: Intrinsics) -> object:
    return camera.is_distorted and (camera.distortion_model, camera.distortion_coefficients)


def _dense_map(rgb: Intrinsics, nir: Intrinsics) -> tuple[np.ndarray, np.ndarray]:
    """Trace rays at a lattice of knots, and interpolate between them."""
    step = _KNOT_SPACING_PX
    width, height = rgb.size_wh
    knots = np.mgrid[-step : height + step : step, -step : width + step : step][::-1]
    traced = nir.pixels(rgb.rays(np.moveaxis(knots, 0, -1) + (step - 1) / 2)).astype(np.float32)
    dense = cv2.resize(traced, None, fx=step, fy=step)[step : step + height, step : step + width]
    return dense[..., 0].copy(), dense[..., 1].copy()
