"""The orchard node's messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rowsight import messages
from rowsight.orchard import boxes
from rowsight.orchard.tracker import Observation, Step

DETECTIONS_TYPE = "vision_msgs/msg/Detection2DArray"
FRUIT_TYPE = "vision_msgs/msg/Detection3DArray"
COUNT_TYPE = "std_msgs/msg/UInt32"


def reported(seen: Observation, step: Step) -> np.ndarray:
    """The sure boxes, and faint ones of fruit that is already counted."""
    return seen.is_sure | (step.ids > 0)


def detections(seen: Observation, step: Step, classes: Sequence[str], frame_id: str) -> Any:
    xyxy = seen.found.boxes
    shapes = [
        {"center": {"position": {"x": x, "y": y}}, "size_x": width, "size_y": height}
        for x, y, width, height in np.hstack([boxes.centres(xyxy), boxes.sizes_wh(xyxy)]).tolist()
    ]
    return _array(DETECTIONS_TYPE, seen, step, classes, frame_id, shapes, reported(seen, step))


def fruit(seen: Observation, step: Step, classes: Sequence[str], frame_id: str) -> Any:
    """Those that have a depth, each as the cube around it."""
    diameters = np.where(np.isnan(step.diameters_m), seen.fruit_m[:, 3], step.diameters_m)
    shapes = [
        {"center": _pose(position), "size": dict.fromkeys("xyz", diameter)}
        for position, diameter in zip(seen.fruit_m[:, :3], diameters.tolist(), strict=True)
    ]
    chosen = reported(seen, step) & ~np.isnan(seen.fruit_m[:, 3])
    return _array(FRUIT_TYPE, seen, step, classes, frame_id, shapes, chosen)


def _pose(position: np.ndarray) -> dict[str, Any]:
    return {"position": dict(zip("xyz", position.tolist(), strict=True)), "orientation": {"w": 1}}


def _array(
    kind: str,
    seen: Observation,
    step: Step,
    classes: Sequence[str],
    frame_id: str,
    shapes: list[dict[str, Any]],
    chosen: np.ndarray,
) -> Any:
    header = messages.build("std_msgs/msg/Header", **messages.header(seen.stamp_ns, frame_id))
    no_pose = messages.build("geometry_msgs/msg/PoseWithCovariance", pose=_pose(np.zeros(3)))
    entries = []
    for n in np.flatnonzero(chosen):
        what = {"class_id": classes[seen.found.class_ids[n]], "score": float(seen.found.scores[n])}
        pose = {"pose": shapes[n]["center"]} if kind == FRUIT_TYPE else no_pose
        results = [{"hypothesis": what, "pose": pose}]
        number = str(step.ids[n] or "")
        entries.append({"header": header, "results": results, "bbox": shapes[n], "id": number})
    return messages.build(kind, header=header, detections=entries)
