"""The config file of a transplanter."""

from ipaddress import IPv4Address
from pathlib import Path

import numpy as np
from pydantic import Field, IPvAnyAddress, model_validator

from rowsight.camera.bands import size_wh
from rowsight.config_file import MachineConfig
from rowsight.errors import RowsightError
from rowsight.settings import RelativePath, Section
from rowsight.trays.cell_models import DEFAULT_MODEL, NO_MODEL
from rowsight.trays.finder import TrayError
from rowsight.trays.grader import Grading, GradingSettings, TrayGrader
from rowsight.trays.grades import MAX_SIDE, Layout
from rowsight.trays.grid import Grid
from rowsight.trays.hands import Hands

LOOPBACK = IPv4Address("127.0.0.1")

Point = tuple[float, float]


class TraySettings(Section):
    rows: int = Field(ge=1, le=MAX_SIDE, description="Cells down the image.")
    columns: int = Field(ge=1, le=MAX_SIDE, description="Cells across the image.")
    corners_px: tuple[Point, Point, Point, Point] | None = Field(
        None, description="The grid's outer corners. Without them, the tray is found each time."
    )
    image_px: tuple[int, int] | None = Field(
        None, description="The width and height of the image that the corners are in."
    )

    @model_validator(mode="after")
    def _check_corners(self) -> "TraySettings":
        if self.corners_px and not self.image_px:
            raise ValueError("corners_px needs image_px, the image's width and height")
        try:
            self.taught_grid()
        except RowsightError as error:
            raise ValueError(str(error)) from None
        return self

    @property
    def layout(self) -> Layout:
        return Layout(self.rows, self.columns)

    def taught_grid(self) -> Grid | None:
        return Grid.from_corners(self.layout, self.corners_px) if self.corners_px else None

    def grade(self, grader: TrayGrader, rgb: np.ndarray) -> Grading:
        if self.corners_px and size_wh(rgb) != self.image_px:
            text = f"the image is {size_wh(rgb)}, but the corners were taught in {self.image_px}"
            raise TrayError("bad_image", text)
        return grader.grade(rgb, self.layout, corners=self.corners_px)


class TrayCamera(Section):
    topic: str = Field(min_length=1, description="Its `Image` or `CompressedImage` topic.")
    bits: int | None = Field(
        None, ge=8, le=16, description="Bits in use in 16-bit images. Measured if not given."
    )
    settle_ms: float = Field(
        20, ge=0, le=5000, description="A frame must be stamped this long after the trigger."
    )
    timeout_ms: float = Field(
        5000, gt=0, le=20_000, description="After settling, until the tray must be graded."
    )


class QueueSettings(Section):
    max_trays: int = Field(8, ge=1, le=64, description="From the camera to the hands.")
    refill_alarm_cells: int = Field(
        1, ge=1, description="A tray with this many skips raises the refill alarm."
    )


class ModbusSettings(Section):
    host: IPvAnyAddress = Field(LOOPBACK, description="The address that the bridge serves on.")
    port: int = Field(5020, ge=1, le=65_535, description="Modbus's own 502 needs privileges.")
    dry_run_port: int = Field(5021, ge=1, le=65_535, description="Served on loopback in a dry run.")


class TrayConfig(MachineConfig):
    MODES = (NO_MODEL,)

    model: str = Field(DEFAULT_MODEL, description="A shipped model, a model file, or `green`.")
    trigger_topic: str = Field("trays/trigger", min_length=1, description="Of `TrayTrigger`.")
    records_folder: RelativePath = Field(
        Path("trays"), validate_default=True, description="For the node's journal and log."
    )
    tray: TraySettings
    camera: TrayCamera
    hands: Hands
    grading: GradingSettings = Field(default_factory=GradingSettings)
    queue: QueueSettings = Field(default_factory=QueueSettings)
    modbus: ModbusSettings = Field(default_factory=ModbusSettings)

    @model_validator(mode="after")
    def _check_reach(self) -> "TrayConfig":
        places = self.hands.as_fed(np.empty(self.tray.layout)).shape[1]
        if max(self.hands.places) > places:
            raise ValueError(
                f"hands.places reaches {max(self.hands.places)}, but the tray's "
                f"{self.hands.first_edge} edge has {places} cells"
            )
        return self

    @property
    def taken_topic(self) -> str:
        """Where the node repeats each trigger that it takes, so that a bag holds them all."""
        return f"{self.trigger_topic}/taken"

    def load_grader(self, model: str | None = None) -> TrayGrader:
        """With another `model`, the settings on leaf area stay that model's own."""
        grading = self.grading.model_dump(include={"min_confidence"} if model else None)
        return TrayGrader.load(model or self.model, **grading, **self.inference.model_dump())
