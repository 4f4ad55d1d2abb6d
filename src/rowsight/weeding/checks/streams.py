"""Checks of a few seconds of a machine's messages, live or recorded."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from rowsight.camera.decoding import ImageDecoder
from rowsight.camera.quality import MIN_SHARPNESS, Exposure, sharpness
from rowsight.errors import RowsightError
from rowsight.findings import Finding
from rowsight.messages import stamp_ns
from rowsight.motion import MILLISECOND, SECOND, Pose, is_jump
from rowsight.streams import Graph
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import EmergencyStop
from rowsight.weeding.intake import FramePair, Intake
from rowsight.weeding.interlock import suitable_timeout_ns

_SENSORS = ("rgb", "nir")
_SAMPLES = 8
_MIN_ODOMETRY_HZ = 19
_DIM_LEVEL, _MAX_SATURATED = 30, 0.02


class Streams:
    """Listens for a while. `pairs` then holds a few frame pairs from along the way."""

    def __init__(self, config: WeedingConfig, intake: Intake, graph: Graph, seconds: float) -> None:
        self._config, self._intake, self._graph = config, intake, graph
        self._stamps: dict[str, list[int]] = defaultdict(list)
        self._delays: dict[str, list[int]] = defaultdict(list)
        self._images: dict[str, Any] = {}
        self._poses: list[Pose] = []
        self._stop_is_pressed, self.pairs = False, list[FramePair]()
        optional = {role: wanted._replace(required=False) for role, wanted in intake.inputs.items()}
        end_ns = sampled_ns = 0
        for role, arrival_ns, message in graph.read(optional):
            if role in _SENSORS:
                end_ns = end_ns or arrival_ns + round(seconds * SECOND)
                self._images[role] = message
            if end_ns and arrival_ns > end_ns:
                break
            if role in (*_SENSORS, "odometry", "gnss") and (stamp := stamp_ns(message)):
                self._stamps[role].append(stamp)
                self._delays[role].append(arrival_ns - stamp)
            taken = intake.receive(role, message, arrival_ns)
            if isinstance(taken, Pose):
                self._poses.append(taken)
            elif isinstance(taken, EmergencyStop):
                self._stop_is_pressed = taken.pressed
            elif (
                isinstance(taken, FramePair)
                and arrival_ns - sampled_ns > seconds * SECOND / _SAMPLES
            ):
                self.pairs.append(taken)
                sampled_ns = arrival_ns

    def period_s(self, role: str) -> float | None:
        gaps = np.diff(self._stamps[role])
        return float(np.median(gaps[gaps > 0])) / SECOND if (gaps > 0).any() else None

    def delay_s(self, role: str) -> float:
        """From stamp to arrival; 0 where the two are on different clocks."""
        delay_s = float(np.median(self._delays[role] or [0])) / SECOND
        return delay_s if 0 < delay_s < 2 else 0

    def findings(self, work_s: float) -> Iterator[Finding]:
        """`work_s` is the time that perception takes."""
        for warning in self._graph.warnings:
            yield Finding("warn", "recording", warning, "record it again")
        for role in self._intake.inputs:
            yield from self._check_topic(role, work_s * (role in _SENSORS))
        if self._stamps["rgb"] and self._stamps["nir"]:
            yield self._check_skew()
        for sensor in _SENSORS:
            if sensor in self._images:
                yield from self._check_image(sensor)
        if len(self._poses) > 1:
            yield self._check_odometry()
        if self._stop_is_pressed:
            yield Finding("warn", "arming", "the emergency stop is pressed", "release it")

    def _check_topic(self, role: str, work_s: float) -> Iterator[Finding]:
        (topic, types, required), graph = self._intake.inputs[role], self._graph
        if not self._intake.received[role]:
            if required or role == "gnss":
                others = [name for name, kind in sorted(graph.types.items()) if kind in types]
                found = graph.types.get(topic, types[0])
                text = "no messages" if found in types else f"is a {found}, not a {types[0]}"
                mend = "start its driver" + f", or name {' or '.join(others)}" * bool(others)
                yield Finding("FAIL" if required else "warn", topic, text, mend)
            return
        if fault := self._intake.faults.get(role):
            mend = (
                "have the driver stamp with the ROS clock"
                if "stamp" in fault
                else "mend its source"
            )
            yield Finding("FAIL", topic, fault.removeprefix(f"{topic}: "), mend)
            return
        qos, period_s = graph.qos.get(topic, ""), self.period_s(role)
        encoding = getattr(
            image := self._images.get(role), "encoding", getattr(image, "format", "")
        )
        rate = f"{1 / period_s:.1f} Hz" if period_s else ""
        yield Finding("ok", topic, ", ".join(filter(None, (rate, encoding, qos))) or "present")
        if role in _SENSORS and qos.startswith("best effort"):
            mend = "publish reliably, or give both ends config/dds/shared_memory.xml"
            yield Finding("warn", topic, "large images that are sent best effort get lost", mend)
        if role == "tf" and qos and "transient local" not in qos:
            yield Finding(
                "warn", topic, "a node that starts late misses it", "publish it transient local"
            )
        if period_s and role != "gnss":
            yield from self._check_timing(role, period_s, work_s)

    def _check_timing(self, role: str, period_s: float, work_s: float) -> Iterator[Finding]:
        topic, name = self._intake.inputs[role].topic, "camera" if role in _SENSORS else "odometry"
        latency_ns = round((self.delay_s(role) + work_s) * SECOND)
        stated_ms = getattr(self._config, name).timeout_ms
        timeout_ms = (
            stated_ms or suitable_timeout_ns(round(period_s * SECOND), latency_ns) / MILLISECOND
        )
        oldest_ms = (np.diff(self._stamps[role]).max() + latency_ns) / MILLISECOND
        if oldest_ms > timeout_ms:
            yield Finding(
                "FAIL",
                topic,
                f"its newest message gets {oldest_ms:.0f} ms old; the timeout is {timeout_ms:.0f}",
                f"find what delays or drops messages, or raise {name}.timeout_ms",
            )
        if role == "odometry" and 1 / period_s < _MIN_ODOMETRY_HZ:
            yield Finding(
                "warn", topic, "slow odometry widens the margins", "publish at 20 Hz or more"
            )
        if role == "rgb" and work_s > period_s:
            text = f"a frame takes {1000 * work_s:.0f} ms, longer than its period"
            yield Finding(
                "warn", "runtime", text, "install the openvino extra, or lower the frame rate"
            )

    def _check_skew(self) -> Finding:
        rgb, nir = np.array(self._stamps["rgb"]), np.sort(self._stamps["nir"])
        after = np.searchsorted(nir, rgb)
        neighbours = nir[np.clip([after - 1, after], 0, len(nir) - 1)]
        skew_ms = np.median(np.abs(neighbours - rgb).min(axis=0)) / MILLISECOND
        text = f"RGB and NIR are stamped {skew_ms:.1f} ms apart"
        limit_ms = self._config.camera.max_skew_ms
        if skew_ms > limit_ms or not self.pairs:
            mend = "trigger both sensors together on one clock, or raise camera.max_skew_ms"
            return Finding("FAIL", "stamp skew", f"{text}, so they make no pairs", mend)
        return Finding("ok", "stamp skew", text)

    def _check_image(self, sensor: str) -> Iterator[Finding]:
        stream, is_colour = getattr(self._config.camera, sensor), sensor == "rgb"
        decoder = ImageDecoder(colour=is_colour, bits=stream.bits)
        try:
            messages = [getattr(pair, sensor) for pair in self.pairs] or [self._images[sensor]]
            images = [decoder.decode(message) for message in messages]
            if lens := self._intake.geometry.intrinsics.get(sensor):
                lens.check_size(images[0])
            exposures = [Exposure(image) for image in images]
            for exposure in exposures:
                exposure.check()
        except RowsightError as error:
            mend = "check the lens, the lights, and the driver's pixel format and topics"
            yield Finding("FAIL", f"{sensor} image", str(error), mend)
            return
        level = np.mean([exposure.brightest for exposure in exposures])
        saturated = np.mean([exposure.saturated for exposure in exposures])
        text = f"mean level {level:.0f} of 255, {100 * saturated:.1f} % saturated"
        if level < _DIM_LEVEL or saturated > _MAX_SATURATED:
            mend = "add light or gain" if level < _DIM_LEVEL else "shorten the exposure"
            yield Finding("warn", f"{sensor} exposure", text, mend)
        else:
            yield Finding("ok", f"{sensor} exposure", text)
        greys = (cv2.extractChannel(image, 1) if is_colour else image for image in images)
        sharp = np.median([sharpness(grey) for grey in greys])
        text = f"sharpness {sharp:.2f}; it should be over {MIN_SHARPNESS}"
        if sharp < MIN_SHARPNESS:
            yield Finding(
                "warn", f"{sensor} focus", text, "focus on the ground, or shorten the exposure"
            )
        else:
            yield Finding("ok", f"{sensor} focus", text)

    def _check_odometry(self) -> Finding:
        steps = list(pairwise(self._poses))
        if not all(pose.is_finite for pose in self._poses) or any(is_jump(*step) for step in steps):
            mend = "use odometry that is continuous, such as the wheels' in the odom frame"
            return Finding("FAIL", "odometry", "the pose jumps, or is not a number", mend)
        moved_m = sum((complex(b.x - a.x, b.y - a.y) * np.exp(-1j * a.yaw)).real for a, b in steps)
        rolled_m = sum(a.forward_m_s * (b.stamp_ns - a.stamp_ns) / SECOND for a, b in steps)
        text = f"the poses move {moved_m:.2f} m forward, and the twist says {rolled_m:.2f} m"
        if abs(moved_m - rolled_m) > 0.05 + 0.1 * abs(moved_m):
            return Finding("FAIL", "odometry", text, "fill in the twist, in the robot's own frame")
        return Finding("ok", "odometry", text)
