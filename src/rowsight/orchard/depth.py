"""The place and size of round fruit, from its box and a depth image."""

import numpy as np

from rowsight.camera.calibration import Intrinsics
from rowsight.camera.decoding import BadImageError
from rowsight.orchard.boxes import centres, sizes_wh

_PROBES = np.stack(np.meshgrid(*[np.linspace(-0.22, 0.22, 7)] * 2), axis=-1).reshape(-1, 2)
_LEAST_VALID = 0.25
_QUANTILE = 0.6  # beyond the median, as leaves lie in front of a fruit more often than behind
_BULGE = 0.9  # how far the probed surface lies before the centre, in radii


def measure(
    xyxy: np.ndarray, depth: np.ndarray, metres_per_unit: float, intrinsics: Intrinsics
) -> np.ndarray:
    """For each box: x, y and z of the centre in the optical frame, and the diameter, in metres.

    A row is NaN where the depth image has too few readings.
    """
    if not len(xyxy):
        return np.empty((0, 4))
    shrink = np.divide(depth.shape[::-1], intrinsics.size_wh)
    if abs(shrink[0] / shrink[1] - 1) > 0.01:
        raise BadImageError(f"the depth image, of {depth.shape[::-1]}, is not aligned to colour")
    middles, sizes = centres(xyxy), sizes_wh(xyxy)
    probes = ((middles[:, None] + _PROBES * sizes[:, None]) * shrink).astype(int)
    xs, ys = np.moveaxis(probes.clip(0, np.subtract(depth.shape[::-1], 1)), -1, 0)
    readings = depth[ys, xs] * metres_per_unit
    is_valid = np.isfinite(readings) & (readings > 0)
    ordered, counts = np.sort(np.where(is_valid, readings, np.inf)), is_valid.sum(axis=1)
    surface = ordered[np.arange(len(xyxy)), (counts * _QUANTILE).astype(int)]
    surface[counts < _LEAST_VALID * len(_PROBES)] = np.nan

    # Angles, since a sphere looks wider towards the edge. A leaf seldom shortens both sides.
    sides = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)]) / 2
    rays = intrinsics.rays(middles[:, None] + sides * sizes[:, None] - 0.5)
    rays = np.dstack([rays, np.ones(rays.shape[:2])])
    units = rays / np.linalg.norm(rays, axis=2, keepdims=True)
    sine = np.linalg.norm(units[:, 1::2] - units[:, 2::2], axis=2).max(axis=1).clip(max=1) / 2
    distance = surface / units[:, 0, 2] / (1 - _BULGE * sine)
    return np.column_stack([units[:, 0] * distance[:, None], 2 * sine * distance])
