"""`rowsight doctor` for a transplanter."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rowsight import messages
from rowsight.findings import Finding
from rowsight.motion import MILLISECOND, SECOND
from rowsight.reports.tray_log import cell_names
from rowsight.streams import Graph
from rowsight.trays.config import TrayConfig
from rowsight.trays.controller import CLOCK_SLACK_NS
from rowsight.trays.perception import TrayPerception

_LEAST_CELL_PX = 32
_MENDS = {
    "missing": "put a tray under the camera",
    "partial": "raise the camera, or move the tray's stop",
    "wrong_size": "check tray.rows and tray.columns",
    "misplaced": "run rowsight calibrate tray again",
    "blind": "check the lens, the lights and the exposure",
    "bad_image": "check the camera's driver",
}


class TrayDoctor:
    """`subject` is what is being looked at, should that end the examination."""

    subject = "config"

    def examine(self, path: Path, graph: Graph | None, seconds: float) -> Iterator[Finding]:
        config = TrayConfig.load(path)
        yield Finding("ok", "config", f"{path} is valid")
        strokes = config.hands.plan(np.ones(config.tray.layout, bool))
        first = cell_names(cell for cell in strokes[0].cells if cell)
        yield Finding(
            "ok", "hands", f"{len(strokes)} strokes a tray; in the first, they are over {first}"
        )
        yield _check_folder(config.records_folder)
        yield _check_modbus(config)

        self.subject = "model"
        perception = TrayPerception(config, grader := config.load_grader())
        perception.warm_up()
        yield Finding("ok", "model", f"{grader.name} on {grader.runtime}")
        if not grader.model.measures_leaves:
            yield Finding(
                "warn", "model", "it is a baseline, and picks empty cells", "use seedling"
            )
        self.subject = "camera"
        if graph:
            yield from _check_camera(config, perception, graph)
        else:
            yield Finding("warn", "camera", "no photo was looked at", "add --live or --bag")


def _check_folder(folder: Path) -> Finding:
    nearest = next(
        place for place in (folder.resolve(), *folder.resolve().parents) if place.exists()
    )
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Finding("ok", "journal", f"{folder} can be written")
    return Finding("FAIL", "journal", f"{folder} cannot be written", "change records_folder")


def _check_modbus(config: TrayConfig) -> Finding:
    text = f"served on {config.modbus.host}, port {config.modbus.port}"
    if config.modbus.host.is_loopback:
        return Finding("ok", "modbus", f"{text}, to this computer alone")
    return Finding(
        "warn", "modbus", f"{text}, with no password", "keep that network to the machine"
    )


def _check_camera(
    config: TrayConfig, perception: TrayPerception, graph: Graph
) -> Iterator[Finding]:
    topic = config.camera.topic
    if not (frame := next(graph.read({"rgb": perception.inputs["rgb"]}), None)):
        yield Finding(
            "FAIL", "camera", f"{topic}: no frame came", "start it, or check camera.topic"
        )
        return
    delay_ns = frame.arrival_ns - messages.stamp_ns(frame.message)
    text = f"{topic}: a frame came {delay_ns / SECOND:.3f} s after its stamp"
    if -CLOCK_SLACK_NS <= delay_ns < config.camera.timeout_ms * MILLISECOND:
        yield Finding("ok", "camera", text)
    else:
        yield Finding("FAIL", "camera", text, "stamp frames with this computer's clock")

    started = time.perf_counter()
    graded, _, _, grading = perception.observe(frame.message, 1, 0)
    if grading is None:
        yield Finding("FAIL", "tray", graded.text, _MENDS[graded.cause])
        return
    took_ms = 1000 * (time.perf_counter() - started)
    text = f"graded in {took_ms:.0f} ms, at {grading.grid.cell_px:.0f} px a cell"
    if grading.grid.cell_px < _LEAST_CELL_PX:
        yield Finding("warn", "tray", text, f"give each cell {_LEAST_CELL_PX} px or more")
    else:
        yield Finding("ok", "tray", text)
