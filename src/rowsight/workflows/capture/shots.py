"""What each pipeline saw in a frame, in the terms by which frames are chosen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rowsight.camera.bands import resample, size_wh
from rowsight.motion import Pose
from rowsight.trays.grades import EMPTY, HEALTHY, WEAK

if TYPE_CHECKING:  # a node need not load the other jobs
    from rowsight.orchard.perception import Sighting as OrchardSighting
    from rowsight.trays.perception import Sighting as TraySighting
    from rowsight.weeding.perception import Sighting as WeedingSighting

_SPECKS = 0.005  # of a frame: less vegetation than this teaches little, however doubtful
_FEW_BOXES, _FULL_VIEW_BOXES = 3, 100


class Shot(NamedTuple):
    rgb: np.ndarray
    nir: np.ndarray | None
    facts: dict[str, Any]
    """For its `Note`."""


def of_weeding(sighting: "WeedingSighting", pose: Pose | None) -> Shot:
    weed = sighting.segmentation.weed_score / np.float32(255)
    cover = resample(sighting.segmentation.plants, *size_wh(weed)) / np.float32(255)
    doubt = (cover * _doubt(weed)).mean() / (cover.mean() + _SPECKS)
    shares = [(cover * chance).mean() for chance in (1 - weed, weed, _doubt(weed))]
    facts = _facts("weeding", sighting.observation.stamp_ns, doubt, shares)
    facts |= {"pose": pose and (pose.x, pose.y, pose.yaw), "px_per_mm": sighting.px_per_mm}
    return Shot(sighting.rgb, sighting.nir, facts)


def of_tray(sighting: "TraySighting") -> Shot:
    """Of a tray that was graded."""
    grading, rgb = sighting.grading, sighting.rgb
    assert grading and rgb is not None
    shares = [(grading.grades == grade).mean() for grade in (HEALTHY, WEAK, EMPTY)]
    doubt = _doubt(grading.confidence.clip(min=0.5)).mean()
    facts = _facts("trays", sighting.stamp_ns, doubt, shares)
    facts |= {"tray": grading.grid.layout, "corners_px": grading.grid.corners.round(1).tolist()}
    return Shot(rgb, None, facts)


def of_orchard(sighting: "OrchardSighting") -> Shot:
    seen = sighting.observation
    doubt = _doubt(seen.found.scores).sum() / (len(seen.found) + _FEW_BOXES)
    shares = [kind.sum() / _FULL_VIEW_BOXES for kind in (seen.is_sure, ~seen.is_sure)]
    return Shot(sighting.rgb, None, _facts("orchard", seen.stamp_ns, doubt, [*shares, 0]))


def _doubt(chances: np.ndarray) -> np.ndarray:
    """1 at even odds, and 0 at certainty."""
    return 1 - np.abs(2 * chances - 1)


def _facts(job: str, stamp_ns: int, doubt: float, shares: Sequence[float]) -> dict[str, Any]:
    rounded = [round(float(share), 4) for share in shares]
    return {"job": job, "stamp_ns": stamp_ns, "doubt": round(float(doubt), 4), "shares": rounded}
