"""`rowsight doctor` for an orchard camera."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rowsight.findings import Finding
from rowsight.orchard.boxes import sizes_wh
from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.intake import Frame, Intake
from rowsight.orchard.perception import OrchardPerception
from rowsight.recordings.photos import Photos
from rowsight.streams import Graph

_FRAMES = 10
_LEAST_FRUIT_PX = 16


class OrchardDoctor:
    """`subject` is what is being looked at, should that end the examination."""

    subject = "config"

    def examine(self, path: Path, graph: Graph | None, seconds: float) -> Iterator[Finding]:
        config = OrchardConfig.load(path)
        intake = Intake(config.camera, has_depth=not isinstance(graph, Photos))
        yield Finding("ok", "config", f"{path} is valid")
        self.subject = "model"
        detector = config.load_detector()
        yield Finding("ok", "model", f"{detector.name} on {detector.runtime}")
        self.subject = "camera"
        if not graph:
            yield Finding("warn", "camera", "no frame was looked at", "add --live or --bag")
            return
        frame = None
        for role, _, message in graph.read(intake.inputs):
            frame = intake.receive(role, message) or frame
            if intake.passed_on == _FRAMES:
                break
        if frame:
            yield from _check_frame(OrchardPerception(config.camera, detector), intake, frame)
        else:
            text = f"{config.camera.rgb.topic}: no frame came"
            yield Finding("FAIL", "camera", text, "start it, or check camera.rgb.topic")


def _check_frame(perception: OrchardPerception, intake: Intake, frame: Frame) -> Iterator[Finding]:
    perception.observe(frame)  # compiles the network for this size
    started = time.perf_counter()
    seen, _, depth_fault = perception.observe(frame)
    yield Finding("ok", "camera", f"a frame takes {1000 * (time.perf_counter() - started):.0f} ms")
    if fault := depth_fault or intake.fault:
        yield Finding("FAIL", "depth", fault, "align depth to colour, or drop camera.depth_topic")
    elif frame.depth is not None:
        yield Finding("ok", "depth", "it pairs with the colour image")
    if not len(sides := sizes_wh(seen.found.boxes[seen.is_sure]).max(axis=1)):
        yield Finding("warn", "fruit", "none is in view", "face the camera to a row")
        return
    text = f"{len(sides)} in view, about {np.median(sides):.0f} px across"
    if np.median(sides) < _LEAST_FRUIT_PX:
        yield Finding("warn", "fruit", text, "go nearer, or raise detection.scale")
    else:
        yield Finding("ok", "fruit", text)
