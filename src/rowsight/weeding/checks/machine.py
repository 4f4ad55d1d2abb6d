"""Checks of the model, the calibration and the machine's layout."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rowsight.camera.ground import GroundProjection
from rowsight.findings import Finding
from rowsight.motion import Pose
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.margins import Margins
from rowsight.weeding.segmenter import NetworkSegmenter, Segmenter

_RESTRICTIVE = re.compile(r"non-?commercial|\bNC\b|research|not stated", re.IGNORECASE)
_ENLARGEMENT = 1.2  # what training's zoom covers
_FASTEST_M_S = 10


class Pace(NamedTuple):
    latency_s: float
    frame_period_s: float = 1 / 31
    pose_period_s: float = 1 / 50
    basis: str = "assumed"

    def __str__(self) -> str:
        rate_hz, latency_ms = 1 / self.frame_period_s, 1000 * self.latency_s
        return f"{rate_hz:.0f} Hz and {latency_ms:.0f} ms of latency ({self.basis})"


def check_model(segmenter: Segmenter) -> Iterator[Finding]:
    if not isinstance(segmenter, NetworkSegmenter):
        yield Finding(
            "warn", "model", "none: every plant is a weed", "use it on fallow ground only"
        )
        return
    text = f"'{segmenter.name}' is for {segmenter.crop}"
    if segmenter.metadata.starter:
        mend = "train on your own field with rowsight train segmenter --from"
        yield Finding("warn", "model", f"{text}, and is a starter that no field has proved", mend)
    else:
        yield Finding("ok", "model", text)
    if _RESTRICTIVE.search(terms := segmenter.metadata.training_data.licence):
        yield Finding(
            "warn", "licence", terms, "for commercial work, train on data that you may use"
        )
    else:
        yield Finding("ok", "licence", terms)
    yield Finding("ok", "runtime", f"{segmenter.runtime} gives the model's known answer")


def check_arming(config: WeedingConfig, segmenter: Segmenter | None) -> Iterator[Finding]:
    for reason in config.unfit_to_arm(segmenter) if segmenter else config.calibration.lacking():
        text, _, mend = reason.partition(": ")
        yield Finding("FAIL", "arming", text, mend)
    known = config.calibration
    if known.simulated:
        mend = "for a real one, start from machine.yaml and run rowsight calibrate"
        yield Finding(
            "warn", "calibration", "the machine is simulated, and opens no real valve", mend
        )
    elif not known.lacking():
        text = f"camera within {known.ground_error_mm:g} mm, boom within {known.boom_error_mm:g} mm"
        yield Finding("ok", "calibration", text)


def check_resolution(view: GroundProjection, segmenter: Segmenter) -> Iterator[Finding]:
    text = f"{view.px_per_mm:.1f} px/mm on the ground"
    if not (isinstance(segmenter, NetworkSegmenter) and (trained := segmenter.metadata.px_per_mm)):
        yield Finding("ok", "resolution", f"{text}; the model states none")
        return
    text += f"; the model was trained at {trained:g}"
    mend = "lower the camera, fit a longer lens, or train at this resolution"
    if view.px_per_mm < segmenter.coarsest_px_per_mm:
        yield Finding("FAIL", "resolution", text, mend)
    elif view.px_per_mm * _ENLARGEMENT < trained:
        yield Finding("warn", "resolution", text, mend)
    else:
        yield Finding("ok", "resolution", text)


def check_boom(
    config: WeedingConfig, view: GroundProjection, margins: Margins
) -> Iterator[Finding]:
    boom, places = config.boom, np.array(config.boom.nozzles_y_mm)
    room_mm = boom.spray_width_mm / 2 + 1000 * margins.at(Pose(0, 0, 0, 0), 0).around_m
    right_mm, left_mm = 1000 * np.sort(view.outline[:, 1])[[0, -1]]
    blind = np.flatnonzero((places - room_mm < right_mm) | (places + room_mm > left_mm))
    if blind.size:
        yield Finding(
            "FAIL" if blind.size == places.size else "warn",
            "boom",
            f"nozzles whose margin leaves the view never open: {', '.join(map(str, blind))}",
            "raise or centre the camera, or move them inwards",
        )
    elif (gap_mm := np.diff(np.sort(places)).max(initial=0) - boom.spray_width_mm) > 3:
        text = f"up to {gap_mm:.0f} mm between two nozzles' lanes stays dry"
        yield Finding("warn", "boom", text, "unless a crop row runs there, widen the spray")
    else:
        yield Finding("ok", "boom", f"all {places.size} nozzles lie within the camera's view")


def top_speed(
    config: WeedingConfig, view: GroundProjection, margins: Margins, pace: Pace
) -> tuple[float, str]:
    """The highest speed at which all ground is seen, and in time; and what sets it."""
    boom, (rear_m, front_m) = config.boom, np.sort(view.outline[:, 0])[[0, -1]]
    lead_s = pace.frame_period_s + pace.latency_s + boom.open_lag_ms / 1000
    for hundredths in range(1, 100 * _FASTEST_M_S):
        speed = hundredths / 100
        margin = margins.at(Pose(0, 0, 0, 0, speed), pace.pose_period_s)
        ahead_m = sum(margin) + (boom.x_mm + boom.spray_length_mm / 2 + boom.overspray_mm) / 1000
        if speed * pace.frame_period_s > 0.9 * (front_m - rear_m):
            return (hundredths - 1) / 100, "frames would leave gaps; raise the frame rate"
        if speed * lead_s > front_m - ahead_m:
            return (hundredths - 1) / 100, "weeds would be known too late; move the boom back"
    return _FASTEST_M_S, "nothing is checked"
