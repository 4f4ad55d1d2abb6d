"""The config file of a weeding machine."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PlainValidator

from rowsight.camera.settings import CameraSettings
from rowsight.config_file import MachineConfig
from rowsight.errors import RowsightError
from rowsight.settings import RelativePath, Section
from rowsight.weeding.segmenter import NO_MODEL, Segmenter
from rowsight.weeding.tool_settings import BoomSettings, Calibration, PointToolSettings, Tolerances
from rowsight.weeding.zones import Zones, read_zones

NO_CROP = "none"


class OdometrySettings(Section):
    topic: str = Field("/odom", min_length=1, description="The `Odometry` of `base_link`.")
    frame_id: str = Field("odom", description="The frame named in published maps and plants.")
    scale: float = Field(1, ge=0.5, le=2, description="True metres in each metre that it reports.")
    timeout_ms: float | None = Field(
        None, gt=0, le=1000, description="A pose is stale after this. Follows the rate if unset."
    )


class ValveSettings(Section):
    interface: str = Field("socketcan", description="A python-can interface.")
    channel: str = Field(min_length=1, description="Its channel, such as `can0`.")
    bitrate: int = Field(
        500_000, ge=125_000, le=1_000_000, description="For adapters that set their own."
    )
    dry_run: bool = Field(False, description="Drive a simulated valve controller instead.")


class GnssSettings(Section):
    topic: str = Field("/fix", min_length=1, description="The antenna's `NavSatFix`.")
    x_mm: float = Field(0, description="The antenna's distance ahead of `base_link`.")
    y_mm: float = Field(0, description="Its distance to the left.")
    no_spray_zones: Annotated[Zones, PlainValidator(read_zones)] | None = Field(
        None, description="A GeoJSON file of areas that no tool may treat."
    )
    zone_margin_m: float = Field(
        0.5, ge=0, le=1000, description="Kept around each zone, on top of the position's error."
    )
    timeout_ms: float = Field(
        5000, gt=0, le=60_000, description="With zones, disarm when no fix has come for this long."
    )


class MapSettings(Section):
    cell_mm: float = Field(2, ge=0.5, le=20, description="The side of a map cell.")
    min_weed_confidence: float = Field(
        0.7, ge=0.5, le=0.99, description="Vegetation with a lower mean weed score is protected."
    )
    min_weed_area_mm2: float = Field(20, ge=0, description="Smaller weeds are left alone.")
    min_doubt_area_mm2: float = Field(
        0, ge=0, le=1000, description="Smaller patches with no sure crop are taken for soil."
    )
    leaf_gap_mm: float = Field(
        12, ge=0, le=100, description="Leaves this near each other are one plant."
    )


class OutputSettings(Section):
    view_rate_hz: float = Field(
        5, gt=0, le=100, description="The top rate of mask, overlay, weed map and plants."
    )
    events_folder: RelativePath | None = Field(
        None, description="Where the node logs its controller's events for `rowsight replay`."
    )
    maps_folder: RelativePath = Field(
        Path("maps"), validate_default=True, description="Where the node writes maps, given `gnss`."
    )


class ReplaySettings(Section):
    latency_ms: float = Field(
        30, ge=0, le=2000, description="From a frame's stamp until the controller sees it."
    )


class WeedingConfig(MachineConfig):
    MODES = (NO_MODEL,)

    crop: str = Field(description="What grows here, as the model names it; `none` for fallow.")
    model: str = Field(description="A shipped model, a model file, or `vegetation`.")
    acknowledge_model: str | None = Field(
        None, description="The name of a starter model, or `vegetation`, that may be armed."
    )
    emergency_stop_topic: str = Field(
        "/emergency_stop", min_length=1, description="A `std_msgs/Bool` whose true disarms."
    )
    camera: CameraSettings
    boom: BoomSettings
    point_tool: PointToolSettings | None = None
    valves: ValveSettings | None = None
    gnss: GnssSettings | None = None
    calibration: Calibration = Field(default_factory=Calibration)
    tolerances: Tolerances = Field(default_factory=Tolerances)
    odometry: OdometrySettings = Field(default_factory=OdometrySettings)
    map: MapSettings = Field(default_factory=MapSettings)
    output: OutputSettings = Field(default_factory=dict, validate_default=True)  # type: ignore[assignment]
    replay: ReplaySettings = Field(default_factory=ReplaySettings)

    def load_segmenter(self) -> Segmenter:
        """The model, unless it is for another crop or needs a camera that is not there."""
        segmenter = Segmenter.load(self.model, **self.inference.model_dump())
        if (crop := segmenter.crop or NO_CROP).casefold() != self.crop.casefold():
            raise RowsightError(
                f"model '{segmenter.name}' is for crop '{crop}', but the config's crop is "
                f"'{self.crop}', which it would spray"
            )
        if self.uses_nir(segmenter) and not self.camera.nir:
            raise RowsightError(f"model '{segmenter.name}' reads NIR, but camera.nir is not set")
        return segmenter

    def unfit_to_arm(self, segmenter: Segmenter) -> list[str]:
        """Each reason why this machine may not be armed, with its remedy."""
        reasons = []
        if segmenter.needs_acknowledging and self.acknowledge_model != segmenter.name:
            kind = "treats every plant" if segmenter.name == NO_MODEL else "is a starter model"
            reasons.append(
                f"'{segmenter.name}' {kind}: to use it, set acknowledge_model: {segmenter.name}"
            )
        return reasons + self.calibration.lacking()

    def uses_nir(self, segmenter: Segmenter) -> bool:
        """A capture keeps NIR even for a model that does not read it."""
        return "NIR" in segmenter.bands_read(self.camera.bands) or bool(
            self.capture and self.camera.nir
        )
