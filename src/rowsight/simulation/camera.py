"""A JAI-like camera over simulated ground."""

import cv2
import numpy as np

from rowsight.camera.calibration import Intrinsics
from rowsight.camera.ground import GroundProjection
from rowsight.camera.settings import CameraSettings
from rowsight.motion import Pose, transform_points
from rowsight.simulation.ground import Ground, Layer

JAI = Intrinsics(
    image_width=1296, image_height=966, camera_matrix=(2150, 0, 647.5, 0, 2150, 482.5, 0, 0, 1)
)


class SimulatedCamera:
    """One sensor, mounted as the config says, with its calibration file or else a JAI's lens."""

    def __init__(self, settings: CameraSettings, sensor: str, height_error_mm: float = 0) -> None:
        """The ground is `height_error_mm` nearer than the config says."""
        is_nir, mount = sensor == "nir", settings.stated_mount
        own = settings.nir.calibration if is_nir and settings.nir else None
        path = own if own and not settings.nir_from_rgb else settings.rgb.calibration
        self.intrinsics = lens = Intrinsics.load(path) if path else JAI
        mount = mount.model_copy(update={"height_mm": mount.height_mm - height_error_mm})
        self.projection = projection = GroundProjection(lens, mount)
        rgb_from_own: np.ndarray = np.eye(3)
        if is_nir and settings.nir_from_rgb:
            rgb_from_own = np.linalg.inv([*settings.nir_from_rgb, (0, 0, 1)])

        def to_ground(pixels: np.ndarray) -> np.ndarray:
            return projection.to_ground(transform_points(rgb_from_own, pixels)).astype(np.float32)

        width, height = lens.size_wh
        self._ground: np.ndarray | None = None
        if lens.is_distorted:
            self._ground = to_ground(np.moveaxis(np.mgrid[:height, :width][::-1], 0, -1))
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        self._base_from_image = cv2.getPerspectiveTransform(corners, to_ground(corners))

    def photograph(self, ground: Ground, layer: Layer, pose: Pose) -> np.ndarray:
        """One of a ground's layers, labels too, seen from a pose in the ground's own frame."""
        x = transform_points(pose.odom_from_base, self.projection.outline)[:, 0]
        image, from_metres = ground.part(layer, x.min(), x.max())
        from_base = from_metres @ pose.odom_from_base
        if self._ground is not None:
            points = cv2.transform(self._ground, from_base[:2])
            return cv2.remap(image, points, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP)
        return cv2.warpPerspective(
            image,
            from_base @ self._base_from_image,
            self.intrinsics.size_wh,
            flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
