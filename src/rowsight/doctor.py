"""`rowsight doctor`: whether a machine is fit to work, how fast, and what to mend."""

import statistics
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from rowsight.camera.ground import GroundProjection
from rowsight.errors import RowsightError
from rowsight.simulation.camera import JAI
from rowsight.weeding.checks import machine
from rowsight.weeding.checks.finding import Finding
from rowsight.weeding.checks.streams import Graph, Streams
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake
from rowsight.weeding.margins import Margins
from rowsight.weeding.perception import Perception
from rowsight.weeding.segmenter import Segmenter

_USUAL_FRAME_HZ, _USUAL_ODOMETRY_HZ = 31, 50


def live_graph(seconds: float) -> Graph:
    """The `rowsight_ros` package provides it, so that this one needs no ROS."""
    for provider in entry_points(group="rowsight.recordings", name="live"):
        return provider.load()(seconds)
    raise RowsightError("--live needs the ROS 2 workspace: run it through scripts/ros/run.sh")


def examine(path: Path, graph: Graph | None, seconds: float) -> dict[str, Any]:
    doctor, findings = _Doctor(), []
    try:
        for finding in doctor.examine(path, graph, seconds):
            findings.append(finding)
    except RowsightError as error:
        findings.append(Finding("FAIL", doctor.subject, str(error), "mend that, and look again"))
    return {
        "findings": [finding._asdict() for finding in findings],
        "faults": sum(finding.level == "FAIL" for finding in findings),
        "top_speed_m_s": doctor.top_speed_m_s,
    }


class _Doctor:
    """`subject` is what is being looked at, should that end the examination."""

    subject = "config"
    top_speed_m_s: float | None = None

    def examine(self, path: Path, graph: Graph | None, seconds: float) -> Iterator[Finding]:
        config, segmenter = WeedingConfig.load(path), None
        yield Finding("ok", "config", f"{path} is valid")
        try:
            segmenter = config.load_segmenter()
        except RowsightError as error:
            yield Finding(
                "FAIL", "model", str(error), "check crop, model and inference in the config"
            )
        else:
            yield from machine.check_model(segmenter)
        yield from machine.check_arming(config, segmenter)

        self.subject = "calibration"
        intake = Intake(config, use_nir=config.uses_nir(segmenter) if segmenter else True)
        period_s = pose_period_s = None
        latency_s = config.replay.latency_ms / 1000
        if graph:
            self.subject = "recording"
            streams = Streams(config, intake, graph, seconds)
            work_s = _time_perception(config, segmenter, intake, streams) if segmenter else 0
            yield from streams.findings(work_s)
            period_s, pose_period_s = streams.period_s("rgb"), streams.period_s("odometry")
            latency_s = streams.delay_s("rgb") + work_s if work_s else latency_s

        self.subject, mount, lens = (
            "camera",
            intake.geometry.mount,
            intake.geometry.intrinsics.get("rgb"),
        )
        if not mount:
            yield Finding(
                "warn", "camera", "its mount is unknown", "add --live or --bag, with /tf_static"
            )
            return
        if not lens:
            mend = "add --live or --bag, or run rowsight calibrate ground"
            yield Finding(
                "warn", "camera", "its lens is unknown, so a JAI's is assumed below", mend
            )
        view = GroundProjection(lens or JAI, mount)
        margins = Margins(config, view.outline, mount.position.tolist(), point=False)
        if segmenter:
            yield from machine.check_resolution(view, segmenter)
        yield from machine.check_boom(config, view, margins)

        basis = "measured" if period_s else "assumed"
        period_s, pose_period_s = (
            period_s or 1 / _USUAL_FRAME_HZ,
            pose_period_s or 1 / _USUAL_ODOMETRY_HZ,
        )
        speed, limit = machine.top_speed(config, view, margins, period_s, latency_s, pose_period_s)
        self.top_speed_m_s = speed
        text = (
            f"{speed:.2f} m/s at {1 / period_s:.0f} Hz and {1000 * latency_s:.0f} ms late ({basis})"
        )
        if speed < config.boom.min_speed_m_s:
            yield Finding("FAIL", "top safe speed", text, f"any faster, {limit}")
        else:
            yield Finding("ok", "top safe speed", f"{text}. Any faster, {limit}")


def _time_perception(
    config: WeedingConfig, segmenter: Segmenter, intake: Intake, streams: Streams
) -> float:
    """Seconds for one frame, or 0 if none is usable, which other checks explain."""
    perception, seconds = Perception(config, segmenter), []
    for pair in streams.pairs[:1] + streams.pairs:  # the first also compiles the network
        with suppress(RowsightError):
            started = time.perf_counter()
            perception.observe(pair, intake.geometry)
            seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:] or [0])
