"""The camera's mount, from the transforms on `/tf_static`."""

from pathlib import Path
from typing import Any

import numpy as np

from rowsight.camera.ground import Mount
from rowsight.camera.settings import MountFromTf
from rowsight.errors import RowsightError
from rowsight.settings import validate

TOPIC = "/tf_static"


class StaticTransforms:
    def __init__(self, settings: MountFromTf) -> None:
        self._settings = settings
        self._parents: dict[str, tuple[str, np.ndarray]] = {}

    def add(self, message: Any) -> None:
        for link in message.transforms:
            parent, child = link.header.frame_id.lstrip("/"), link.child_frame_id.lstrip("/")
            self._parents[child] = parent, _matrix(link.transform)

    def mount(self) -> Mount:
        base, optical = self._settings.base_frame, self._settings.optical_frame
        (root, root_from_base), (other, root_from_optical) = map(self._to_root, (base, optical))
        if root != other:
            raise RowsightError(f"{TOPIC}: nothing links '{base}' to '{optical}'")
        pose = np.linalg.solve(root_from_base, root_from_optical)
        if not pose[2, 2] < -0.1:
            raise RowsightError(
                f"{TOPIC}: the z axis of '{optical}' does not point at the ground; "
                "is it the optical frame?"
            )
        position = pose[:3, 3] + [0, 0, self._settings.base_height_mm / 1000]
        return validate(Mount, Mount.keys_of(pose[:3, :3], position), Path(TOPIC))

    def _to_root(self, frame: str) -> tuple[str, np.ndarray]:
        frame, root_from_frame, unvisited = frame.lstrip("/"), np.eye(4), dict(self._parents)
        while frame in unvisited:
            frame, parent_from_child = unvisited.pop(frame)
            root_from_frame = parent_from_child @ root_from_frame
        return frame, root_from_frame


def _matrix(transform: Any) -> np.ndarray:
    shift, q = transform.translation, transform.rotation
    cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    norm = q.w**2 + q.x**2 + q.y**2 + q.z**2 or np.nan
    matrix = np.eye(4)
    matrix[:3, :3] += 2 / norm * (q.w * cross + cross @ cross)
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
