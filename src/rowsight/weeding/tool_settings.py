"""The sections of a machine's config that describe its tools, and how well they are aimed."""

from itertools import pairwise

from pydantic import Field, model_validator

from rowsight.settings import Section


class BoomSettings(Section):
    x_mm: float = Field(
        ge=-10_000, le=10_000, description="Where the spray lands, ahead of `base_link`."
    )
    nozzles_y_mm: tuple[float, ...] = Field(
        min_length=1,
        max_length=256,
        description="Each nozzle's distance to the left; the first is nozzle 0.",
    )
    spray_width_mm: float = Field(gt=0, le=1000, description="The width that one nozzle wets.")
    spray_length_mm: float = Field(
        10, ge=0, le=500, description="The length that one nozzle wets while standing."
    )
    open_lag_ms: float = Field(
        ge=0, le=1000, description="From an open command until spray reaches the ground."
    )
    close_lag_ms: float = Field(
        ge=0, le=1000, description="From a close command until no more spray lands."
    )
    min_pulse_ms: float = Field(
        10, gt=0, le=500, description="The shortest time that a valve stays open, or closed."
    )
    crop_margin_mm: float = Field(
        20, ge=0, le=500, description="Kept dry around crops, uncertain plants and unseen ground."
    )
    overspray_mm: float = Field(3, ge=0, le=200, description="Sprayed before and after a weed.")
    min_speed_m_s: float = Field(
        0.05, ge=0.01, description="Valves close below this forward speed."
    )
    command_lifetime_ms: float = Field(
        100, ge=60, le=1000, description="The heartbeat timeout: a schedule's life."
    )

    @model_validator(mode="after")
    def _check_nozzles(self) -> "BoomSettings":
        places = sorted(self.nozzles_y_mm)
        if any(right - left < self.spray_width_mm / 4 for left, right in pairwise(places)):
            raise ValueError(
                "nozzles_y_mm has two nozzles less than a quarter of spray_width_mm apart; "
                "is it in millimetres, with decimal points?"
            )
        return self


class PointToolSettings(Section):
    reach_x_mm: tuple[float, float] = Field(description="From where to where ahead it can strike.")
    reach_y_mm: tuple[float, float] = Field(description="From where to where to the left.")
    radius_mm: float = Field(gt=0, le=100, description="Of the spot that one strike treats.")
    lag_ms: float = Field(ge=0, le=2000, description="From a command until it strikes.")
    cycle_ms: float = Field(gt=0, le=10_000, description="The least time between two strikes.")
    max_weed_area_mm2: float = Field(gt=0, description="Larger weeds are left to the boom.")
    crop_margin_mm: float = Field(10, ge=0, le=500, description="As the boom's, around the spot.")

    @model_validator(mode="after")
    def _check_reach(self) -> "PointToolSettings":
        if any(low >= high for low, high in (self.reach_x_mm, self.reach_y_mm)):
            raise ValueError("a reach is two distances, the lower first")
        return self


class Tolerances(Section):
    timing_ms: float = Field(10, ge=0, le=200, description="Of stamps and lags, added up.")
    slip_percent: float = Field(2, ge=0, le=30, description="Of the distance that odometry gives.")
    height_mm: float = Field(30, ge=0, le=500, description="Of leaves and soil, up or down.")
    acceleration_m_s2: float = Field(
        2, ge=0, le=20, description="The hardest that the robot brakes or speeds up."
    )


class Calibration(Section):
    ground_error_mm: float | None = Field(
        None, ge=0, le=50, description="Of the camera's ground positions."
    )
    boom_error_mm: float | None = Field(None, ge=0, le=50, description="Of where the spray lands.")
    simulated: bool = Field(
        False, description="The machine is imaginary: it needs no calibration, and drives no valve."
    )

    def lacking(self) -> list[str]:
        """What is still to be measured, and how."""
        steps = ("camera", "ground", self.ground_error_mm), ("boom", "marks", self.boom_error_mm)
        return [
            f"the {part} is not calibrated: run rowsight calibrate {step}"
            for part, step, error_mm in steps
            if error_mm is None and not self.simulated
        ]

    @property
    def error_m(self) -> float:
        return ((self.ground_error_mm or 0) + (self.boom_error_mm or 0)) / 1000
