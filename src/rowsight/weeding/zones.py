"""No-spray zones, read from GeoJSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic import ValidationInfo
from shapely.errors import ShapelyError
from shapely.geometry import shape

from rowsight.settings import beside_the_file
from rowsight.weeding.georeference import Placement, utm_projection

MAX_BYTES = 50_000_000

_WGS_84 = ("CRS84", "4326")
_SEGMENT_DEG = 0.001  # GeoJSON's edges are straight in degrees, and so curved in UTM
_ELSEWHERE_M = 100_000


class Zones:
    """Areas, lines and points. A line or point is kept clear by the margin alone."""

    def __init__(self, parts: list[shapely.Geometry]) -> None:
        self.parts = parts
        self._projected: dict[int, shapely.STRtree] = {}

    def near(self, placement: Placement, points: np.ndarray, margin_m: float) -> np.ndarray:
        """Which points, x + iy in odom, may be within a margin of a zone."""
        reach_m = margin_m + placement.error_m(points)
        found = self._tree(placement).query(_in_utm(placement, points), "dwithin", reach_m)
        return np.isin(np.arange(len(points)), found[0])

    def are_elsewhere(self, placement: Placement) -> bool:
        """Whether all are so far away that the file must be wrong."""
        here = _in_utm(placement, np.array([placement.odom_centre]))
        return not self._tree(placement).query(here, "dwithin", _ELSEWHERE_M).size

    def _tree(self, placement: Placement) -> shapely.STRtree:
        if placement.epsg not in self._projected:
            project = utm_projection(placement.epsg).transform
            parts = shapely.transform(self.parts, lambda xy: np.column_stack(project(*xy.T)))
            finite = np.isfinite(shapely.bounds(parts)).all(axis=1)
            self._projected[placement.epsg] = shapely.STRtree(parts[finite])
        return self._projected[placement.epsg]


def _in_utm(placement: Placement, points: np.ndarray) -> Any:
    utm = placement.to_utm(points)
    return shapely.points(utm.real, utm.imag)


def read_zones(given: Any, info: ValidationInfo) -> Zones:
    """The validator of a config key that names the file."""
    if not isinstance(given, str):
        raise ValueError("expected the path of a GeoJSON file")
    path = beside_the_file(Path(given), info)
    if not path.is_file():
        raise ValueError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path}: over the limit of {MAX_BYTES} bytes")
    try:
        content = json.loads(path.read_bytes())
        crs = str((content.get("crs") or {}).get("properties", {}).get("name", _WGS_84[0]))
        parts = [part for found in _geometries(content) for part in shapely.get_parts(shape(found))]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, ShapelyError) as error:
        raise ValueError(f"{path}: not valid GeoJSON ({error})") from None
    corners = shapely.get_coordinates(parts)
    if not corners.size:
        raise ValueError(f"{path}: holds no zone")
    if not crs.endswith(_WGS_84) or not (np.abs(corners) <= [180, 90]).all():
        raise ValueError(f"{path}: not in longitude and latitude; export it as WGS 84 (EPSG:4326)")
    return Zones(list(shapely.segmentize(shapely.make_valid(parts), _SEGMENT_DEG)))


def _geometries(content: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if content["type"] == "FeatureCollection":
        for feature in content["features"]:
            yield from _geometries(feature)
    elif content["type"] != "Feature":
        yield content
    elif content["geometry"]:
        yield content["geometry"]
