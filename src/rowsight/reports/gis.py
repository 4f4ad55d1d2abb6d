"""Maps for a farmer's GIS, written as the robot goes."""

from collections import deque
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.polygon import orient

from rowsight.errors import RowsightError
from rowsight.motion import SECOND
from rowsight.reports import density
from rowsight.reports.geojson import GrowingGeoJson, mend
from rowsight.weeding.controller import Step
from rowsight.weeding.georeference import Placement
from rowsight.weeding.ground_map import SURVEY_CELLS

_WEEDS, _APPLIED = "weeds.geojson", "applied.geojson"
_FLUSH_NS = SECOND
_MAX_WAITING_STEPS = 5000
_DECIMALS = 8  # about a millimetre
_SMOOTHING_M = 0.001


class GisMaps:
    """What is found before the robot's place on the earth is known waits for that."""

    def __init__(self, folder: Path, cell_mm: float) -> None:
        self._weeds, self._applied = (GrowingGeoJson(folder / name) for name in (_WEEDS, _APPLIED))
        self._density = density.DensityTiles(folder)
        self._survey_m2 = (SURVEY_CELLS * cell_mm / 1000) ** 2
        self._waiting: deque[Step] = deque(maxlen=_MAX_WAITING_STEPS)
        self._flushed_ns = 0
        self.was_placed = False

    def add(self, step: Step) -> None:
        if step.patches or step.surveyed is not None:
            self._waiting.append(step)
        is_due = abs(step.schedule.stamp_ns - self._flushed_ns) >= _FLUSH_NS
        if self._waiting and step.placement and (is_due or step.odom_ends):
            self._flushed_ns, self.was_placed = step.schedule.stamp_ns, True
            self._flush(step.placement)
        if step.odom_ends:
            self._waiting.clear()

    def _flush(self, placement: Placement) -> None:
        steps = [self._waiting.popleft() for _ in range(len(self._waiting))]
        when = datetime.fromtimestamp(self._flushed_ns // SECOND, timezone.utc).isoformat()

        def feature(shape: Any, **properties: object) -> tuple[dict[str, Any], dict[str, Any]]:
            error_m = placement.error_m(np.array(complex(*shape.centroid.coords[0])))
            placed = shapely.transform(shape, lambda xy: placement.to_lon_lat(xy).round(_DECIMALS))
            return placed.__geo_interface__, properties | {
                "time": when,
                "error_m": round(float(error_m), 2),
            }

        weeds = [plant for step in steps for plant in step.retired if plant.kind == "weed"]
        self._weeds.extend(
            feature(
                shapely.Point(weed.x_m, weed.y_m),
                plant_id=weed.id,
                area_mm2=round(weed.area_mm2, 1),
                confidence=round(weed.confidence, 3),
                outcome=weed.outcome,
            )
            for weed in weeds
        )
        # Hulls, because the corners of a patch cross over where the robot pivots.
        patches = [
            shapely.MultiPoint(corners).convex_hull for step in steps for corners in step.patches
        ]
        wetted = shapely.union_all(shapely.buffer(patches, _SMOOTHING_M / 10, join_style="mitre"))
        self._applied.extend(
            feature(orient(area), area_m2=round(area.area, 6))
            for area in shapely.get_parts(wetted.simplify(_SMOOTHING_M))
        )

        places = np.array([complex(weed.x_m, weed.y_m) for weed in weeds], complex)
        seen = np.vstack([np.empty((0, 2)), *(s.surveyed for s in steps if s.surveyed is not None)])
        in_utm = placement.to_utm(places), placement.to_utm(seen @ [1, 1j])
        self._density.add(placement.epsg, *in_utm, self._survey_m2)
        self._density.save()


def mend_maps(folder: Path) -> None:
    """Repair what a power cut may have left of an earlier run."""
    for name in (_WEEDS, _APPLIED):
        if (folder / name).is_file():
            mend(folder / name)


def check_replaceable(folder: Path) -> None:
    """Refuse to put maps in the place of anything but other maps."""
    own = {folder / _WEEDS, folder / _APPLIED, *folder.glob(density.PATTERN)}
    if folder.exists() and not (folder.is_dir() and set(folder.iterdir()) <= own):
        raise RowsightError(f"{folder}: holds files that Rowsight did not write; use another --out")
