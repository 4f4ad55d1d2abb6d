"""The `camera` section of a machine's config."""

from pydantic import Field, model_validator

from rowsight.camera.bands import BANDS, Band
from rowsight.camera.ground import Mount
from rowsight.errors import RowsightError
from rowsight.settings import RelativePath, Section


class Stream(Section):
    """One sensor of the camera."""

    topic: str = Field(min_length=1, description="Its `Image` or `CompressedImage` topic.")
    calibration: RelativePath | None = Field(
        None, description="A ROS calibration file. Without one, `CameraInfo` is used."
    )
    info_topic: str | None = Field(
        None, description="Its `CameraInfo` topic, if not `camera_info` beside the image topic."
    )
    bits: int | None = Field(
        None, ge=8, le=16, description="Bits in use in 16-bit images. Measured if not given."
    )

    @property
    def camera_info_topic(self) -> str:
        namespace, slash, _ = self.topic.removesuffix("/compressed").rpartition("/")
        return self.info_topic or f"{namespace}{slash}camera_info"


class MountFromTf(Section):
    optical_frame: str = Field(min_length=1, description="The RGB sensor's, with z along the view.")
    base_frame: str = Field("base_link", min_length=1, description="The odometry's child frame.")
    base_height_mm: float = Field(ge=-5000, le=5000, description="Of that frame above the ground.")


class CameraSettings(Section):
    rgb: Stream
    nir: Stream | None = None
    nir_from_rgb: tuple[tuple[float, float, float], tuple[float, float, float]] | None = Field(
        None, description="The affine map from RGB to NIR pixels, in place of NIR's calibration."
    )
    mount: Mount | None = None
    mount_from_tf: MountFromTf | None = None
    max_skew_ms: float = Field(
        15, ge=0, le=500, description="Largest difference between the stamps of an RGB/NIR pair."
    )
    timeout_ms: float | None = Field(
        None, gt=0, le=10_000, description="A frame is stale after this. Follows the rate if unset."
    )

    @model_validator(mode="after")
    def _check_mount(self) -> "CameraSettings":
        if (self.mount is None) == (self.mount_from_tf is None):
            raise ValueError("give either mount or mount_from_tf")
        return self

    @property
    def bands(self) -> tuple[Band, ...]:
        return BANDS if self.nir else BANDS[:3]

    @property
    def stated_mount(self) -> Mount:
        """For work that has no `/tf_static` to listen to."""
        if self.mount is None:
            raise RowsightError("this needs camera.mount in the config, in place of mount_from_tf")
        return self.mount
