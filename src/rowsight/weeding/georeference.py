"""Placing `odom` on the earth, by laying the antenna's recent track over its GNSS fixes."""

from collections import deque
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from rowsight.motion import Points
from rowsight.weeding.events import Fix

if TYPE_CHECKING:
    from pyproj import Transformer

_SPACING_M, _MIN_TRACK_M, _MAX_TRACK_M = 0.1, 0.5, 10.0
_MAX_FIXES = 100
_SIGMAS = 3
_DRIFT = 0.02  # of the distance from the fixes


def utm_epsg(longitude: float, latitude: float) -> int:
    return (32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60


@cache
def utm_projection(epsg: int) -> "Transformer":
    """From longitude and latitude."""
    from pyproj import Transformer  # on first use: a machine without GNSS saves its memory

    return Transformer.from_crs(4326, epsg, always_xy=True)


@dataclass(frozen=True)
class Placement:
    """Where `odom` lies in one UTM zone. Points are x + iy."""

    epsg: int
    odom_centre: complex
    utm_centre: complex
    turn: complex
    centre_error_m: float
    error_per_m: float

    def to_utm(self, points: Points) -> Points:
        return self.utm_centre + self.turn * (points - self.odom_centre)

    def to_lon_lat(self, points: np.ndarray) -> np.ndarray:
        """From (n, 2) in odom to (n, 2)."""
        utm = self.to_utm(points @ [1, 1j])
        east, north = utm.real.tolist(), utm.imag.tolist()
        return np.transpose(utm_projection(self.epsg).transform(east, north, direction="INVERSE"))

    def error_m(self, points: np.ndarray) -> np.ndarray:
        return self.centre_error_m + self.error_per_m * np.abs(points - self.odom_centre)


class Georeference:
    """`placement` is None until the robot has driven far enough to show its heading."""

    def __init__(self) -> None:
        self._epsg = 0
        self._track: deque[tuple[complex, complex, float]] = deque(maxlen=_MAX_FIXES)
        self.placement: Placement | None = None

    def add(self, fix: Fix, antenna: complex) -> None:
        """`antenna` is where it was in odom."""
        track = self._track
        if track and abs(antenna - track[-1][0]) < _SPACING_M:
            return
        self._epsg = self._epsg or utm_epsg(fix.longitude, fix.latitude)
        utm = complex(*utm_projection(self._epsg).transform(fix.longitude, fix.latitude))
        if not np.isfinite(utm):
            return
        track.append((antenna, utm, max(fix.sigma_m, 0.001)))
        while len(track) > 3 and abs(track[0][0] - antenna) > _MAX_TRACK_M:
            track.popleft()
        odom, earth, sigmas = (np.array(column) for column in zip(*track, strict=True))
        if np.abs(odom - antenna).max() >= _MIN_TRACK_M:
            self.placement = _fit(self._epsg, odom, earth, sigmas)


def _fit(epsg: int, odom: np.ndarray, earth: np.ndarray, sigmas: np.ndarray) -> Placement:
    weights = sigmas**-2 / (sigmas**-2).sum()
    odom_centre, utm_centre = weights @ odom, weights @ earth
    odom, earth = odom - odom_centre, earth - utm_centre
    variance = weights @ np.abs(odom) ** 2
    turn = weights @ (earth * odom.conj()) / variance
    turn = np.exp(1j * np.angle(turn)) * np.clip(abs(turn), 0.9, 1.1)
    # A receiver's errors last for minutes, so more fixes do not average them out.
    sigma_m = np.sqrt(max(weights @ sigmas**2, weights @ np.abs(earth - turn * odom) ** 2))
    per_m = min(sigma_m / np.sqrt(variance), 2) + _DRIFT
    return Placement(epsg, odom_centre, utm_centre, turn, _SIGMAS * sigma_m, per_m)
