"""The config file of an orchard camera."""

from typing import Literal

from pydantic import Field

from rowsight.camera.settings import Stream
from rowsight.config_file import MachineConfig
from rowsight.orchard.detector import DetectionSettings, Detector
from rowsight.settings import Section


class OrchardCamera(Section):
    rgb: Stream
    depth_topic: str | None = Field(
        None, min_length=1, description="A depth `Image`, aligned to the colour image."
    )
    max_skew_ms: float = Field(
        15, ge=0, le=500, description="Largest difference between a colour and a depth stamp."
    )


class CountingSettings(Section):
    min_sightings: int = Field(
        3, ge=1, le=100, description="A fruit counts once it has been seen in this many frames."
    )
    memory_views: float = Field(
        20, ge=1, le=1000, description="How far the camera may go back, in widths of its view."
    )


class OrchardConfig(MachineConfig):
    job: Literal["orchard"] = Field(description="Marks the file as an orchard camera's.")
    model: str = Field("apple", description="A shipped model, a model file, or a YOLO export.")
    camera: OrchardCamera
    detection: DetectionSettings = Field(default_factory=DetectionSettings)
    counting: CountingSettings = Field(default_factory=CountingSettings)

    def load_detector(self) -> Detector:
        """A model of many things, such as COCO's, counts its apples unless told otherwise."""
        detector = Detector.load(self.model, **dict(self.detection), **dict(self.inference))
        if self.detection.classes is None and {"apple", "person"} <= set(detector.classes):
            return Detector(
                detector.model, self.detection.model_copy(update={"classes": ("apple",)})
            )
        return detector
