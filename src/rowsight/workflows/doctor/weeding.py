"""`rowsight doctor` for a weeder."""

import statistics
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rowsight.camera.ground import GroundProjection
from rowsight.errors import RowsightError
from rowsight.findings import Finding
from rowsight.simulation.camera import JAI
from rowsight.streams import Graph
from rowsight.weeding.checks import machine
from rowsight.weeding.checks.streams import Streams
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Geometry, Intake
from rowsight.weeding.margins import Margins
from rowsight.weeding.perception import Perception
from rowsight.weeding.segmenter import Segmenter


class WeedingDoctor:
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
        pace = machine.Pace(latency_s=config.replay.latency_ms / 1000)
        if graph:
            self.subject = "recording"
            streams = Streams(config, intake, graph, seconds)
            work_s = _time_perception(config, segmenter, intake, streams) if segmenter else 0
            yield from streams.findings(work_s)
            frame_s, pose_s = streams.period_s("rgb"), streams.period_s("odometry")
            if frame_s and pose_s and work_s:
                pace = machine.Pace(streams.delay_s("rgb") + work_s, frame_s, pose_s, "measured")

        self.subject = "camera"
        yield from self._examine_layout(config, segmenter, intake.geometry, pace)

    def _examine_layout(
        self,
        config: WeedingConfig,
        segmenter: Segmenter | None,
        geometry: Geometry,
        pace: machine.Pace,
    ) -> Iterator[Finding]:
        if not (mount := geometry.mount):
            mend = "add --live or --bag, with /tf_static"
            yield Finding("warn", "camera", "its mount is unknown", mend)
            return
        if not (lens := geometry.intrinsics.get("rgb")):
            mend = "add --live or --bag, or run rowsight calibrate ground"
            yield Finding("warn", "camera", "its lens is unknown, so a JAI's is assumed", mend)
        view = GroundProjection(lens or JAI, mount)
        margins = Margins(config, view.outline, mount.position.tolist(), point=False)
        if segmenter:
            yield from machine.check_resolution(view, segmenter)
        yield from machine.check_boom(config, view, margins)

        self.top_speed_m_s, limit = machine.top_speed(config, view, margins, pace)
        text = f"{self.top_speed_m_s:.2f} m/s, with {pace}"
        if self.top_speed_m_s < config.boom.min_speed_m_s:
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
