"""A pinhole camera with lens distortion, from `CameraInfo` or a ROS calibration file."""

from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from rowsight.errors import RowsightError
from rowsight.settings import read_yaml, validate

# Calibration files wrap each matrix in {rows, cols, data}.
_Numbers = Annotated[
    tuple[float, ...], BeforeValidator(lambda m: m.get("data") if isinstance(m, dict) else m)
]
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}


class Intrinsics(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Numbers = Field(min_length=9, max_length=9)
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant"] = "plumb_bob"
    distortion_coefficients: _Numbers = ()

    @model_validator(mode="after")
    def _check(self) -> "Intrinsics":
        if min(self.camera_matrix[0], self.camera_matrix[4]) <= 0:
            raise ValueError("the focal length is zero, so the camera is not calibrated")
        if len(self.distortion_coefficients) not in (0, *_COEFFICIENTS[self.distortion_model]):
            raise ValueError(f"wrong number of distortion coefficients for {self.distortion_model}")
        return self

    @classmethod
    def load(cls, path: Path) -> "Intrinsics":
        return validate(cls, read_yaml(path), path)

    @classmethod
    def from_camera_info(cls, info: Any, topic: str) -> "Intrinsics":
        """The intrinsics of the published images, after the region of interest and binning."""
        ros_1 = hasattr(info, "K")
        matrix = np.array(info.K if ros_1 else info.k, float).reshape(3, 3)
        binning = np.array([info.binning_x or 1, info.binning_y or 1])
        matrix[:2, 2] -= info.roi.x_offset, info.roi.y_offset
        matrix[:2, 2] -= (binning - 1) / 2
        matrix[:2] /= binning[:, None]
        content = {
            "image_width": (info.roi.width or info.width) // int(binning[0]),
            "image_height": (info.roi.height or info.height) // int(binning[1]),
            "camera_matrix": matrix.ravel().tolist(),
            "distortion_model": info.distortion_model or "plumb_bob",
            "distortion_coefficients": [float(k) for k in (info.D if ros_1 else info.d)],
        }
        return validate(cls, content, Path(topic))

    def as_ros_file(self) -> dict[str, Any]:
        """The content of a calibration file that camera drivers read too."""

        def table(matrix: np.ndarray) -> dict[str, Any]:
            rows, columns = matrix.shape
            return {"rows": rows, "cols": columns, "data": matrix.round(8).ravel().tolist()}

        return {
            "format_version": 1,
            "camera_name": "rgb",
            "image_width": self.image_width,
            "image_height": self.image_height,
            "camera_matrix": table(self.matrix),
            "distortion_model": self.distortion_model,
            "distortion_coefficients": table(self.distortion[None]),
            "rectification_matrix": table(np.eye(3)),
            "projection_matrix": table(np.pad(self.matrix, ((0, 0), (0, 1)))),
        }

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.image_width, self.image_height

    @property
    def matrix(self) -> np.ndarray:
        return np.reshape(self.camera_matrix, (3, 3))

    @property
    def distortion(self) -> np.ndarray:
        return np.array(self.distortion_coefficients or (0.0,) * 4)

    @property
    def is_distorted(self) -> bool:
        return self.distortion_model == "equidistant" or bool(self.distortion.any())

    def check_size(self, image: np.ndarray) -> None:
        if image.shape[1::-1] != self.size_wh:
            raise RowsightError(
                f"the image is {image.shape[1]}x{image.shape[0]}, but its calibration is for "
                f"{self.image_width}x{self.image_height}"
            )

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """For pixels (..., 2), where their rays cross z = 1 in the optical frame."""
        points = pixels.reshape(-1, 1, 2).astype(float)
        if self.distortion_model == "equidistant":
            rays = cv2.fisheye.undistortPoints(points, self.matrix, self.distortion)
            return rays.reshape(pixels.shape)
        # OpenCV stops after five iterations, which leaves pixels of error on a wide lens.
        goal, rays = points.copy(), points
        for _ in range(4):
            rays = cv2.undistortPoints(points, self.matrix, self.distortion)
            points += goal - self.pixels(rays)
        return rays.reshape(pixels.shape)

    def pixels(self, rays: np.ndarray) -> np.ndarray:
        """The inverse of `rays`."""
        points = rays.reshape(-1, 1, 2).astype(float)
        if self.distortion_model == "equidistant":
            pixels = cv2.fisheye.distortPoints(points, self.matrix, self.distortion)
        else:
            zero, spatial = np.zeros(3), cv2.convertPointsToHomogeneous(points)
            pixels = cv2.projectPoints(spatial, zero, zero, self.matrix, self.distortion)[0]
        return pixels.reshape(rays.shape)
