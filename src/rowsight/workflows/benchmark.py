"""Timing the pipelines on simulated frames."""

import itertools
import platform
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rowsight import shipped
from rowsight.camera.bands import size_wh
from rowsight.inference.settings import InferenceSettings
from rowsight.motion import Now
from rowsight.orchard.detector import Detector
from rowsight.settings import validate
from rowsight.simulation.drive import Drive
from rowsight.simulation.orchard.row import Row
from rowsight.simulation.robot import SimulatedRobot
from rowsight.simulation.trays.photo import photograph
from rowsight.simulation.trays.sowing import Crop
from rowsight.trays.cell_models import DEFAULT_MODEL
from rowsight.trays.config import TrayConfig
from rowsight.trays.grader import TrayGrader
from rowsight.trays.grid import Layout
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.controller import Controller
from rowsight.weeding.events import Arm
from rowsight.weeding.intake import FramePair, Intake
from rowsight.weeding.perception import Perception
from rowsight.weeding.segmenter import NO_MODEL, Segmenter
from rowsight.workflows.jobs import task_of

TRAY = Layout(12, 6)

_WARM_UP_FRAMES = 10
_LEAD_IN_FRAMES = 60  # until the boom is over mapped ground, and has its real work


def benchmark(config: WeedingConfig, frames: int, runtime: Mapping[str, object]) -> dict[str, Any]:
    """Time every shipped segmenter, the config's whole pipeline, a tray and an orchard frame."""
    settings = config.inference.model_dump() | dict(runtime)
    inference = validate(InferenceSettings, settings, Path("options"))
    config = config.model_copy(update={"inference": inference})
    robot = SimulatedRobot(config, Drive(seconds=86_400))
    pairs = simulated_frames(robot)

    timings = []
    models = [m for m in shipped.names(shipped.MODELS, ".onnx") if task_of(m) == "segmentation"]
    for model in dict.fromkeys([*models, NO_MODEL, config.model]):
        segmenter = Segmenter.load(model, **settings)
        timings.append(_row("frame to mask", segmenter, mask_times(segmenter, pairs), frames))
    segmenter = config.load_segmenter()
    times = pipeline_times(config, segmenter, robot)
    timings.append(_row("pair to commands", segmenter, times, frames))
    width, height = size_wh(pairs[0][0])
    grader = TrayGrader.load(DEFAULT_MODEL, **settings | {"precision": "auto"})
    timings.append(_row("tray photo to plan", grader, plan_times(grader, (height, width)), frames))
    detector = Detector.load("apple", **settings)
    times = call_times(detector.detect, simulated_trees())
    timings.append(_row("1280x704 to boxes", detector, times, frames))
    return {"machine": machine(), "frame": f"{width}x{height}", "timings": timings}


def machine() -> str:
    return (
        f"{platform.machine()}, {cv2.getNumberOfCPUs()} cores, Python {platform.python_version()}"
    )


def simulated_frames(robot: SimulatedRobot) -> Sequence[Sequence[Any]]:
    """Eight RGB + NIR pairs from along the drive."""
    poses = [robot.drive.pose_in_field(stamp) for stamp in robot.drive.frame_stamps[:240:30]]
    return [[robot.photograph(layer, pose) for layer in ("rgb", "nir")] for pose in poses]


def simulated_trays(size_hw: tuple[int, int]) -> Sequence[Sequence[Any]]:
    """Photos of 72-cell trays of three ages."""
    rng = np.random.default_rng(0)
    return [[photograph(Crop(TRAY, day), rng, size_hw).rgb] for day in (14, 20, 26)]


def simulated_trees() -> Sequence[Sequence[Any]]:
    return [[Row(3, 2.0, seed).view(1.0).rgb] for seed in range(2)]


def mask_times(segmenter: Segmenter, pairs: Sequence[Sequence[Any]]) -> Iterator[float]:
    return call_times(lambda rgb, nir: segmenter.segment(rgb, nir).mask, pairs)


def plan_times(grader: TrayGrader, size: tuple[int, int]) -> Iterator[float]:
    """Finding the tray is included."""
    config, photos = TrayConfig.load(shipped.CONFIGS / "transplanter.yaml"), simulated_trays(size)
    return call_times(lambda rgb: config.hands.plan(config.tray.grade(grader, rgb).pick), photos)


def call_times(work: Callable[..., object], arguments: Sequence[Sequence[Any]]) -> Iterator[float]:
    """Milliseconds for each call, going round the arguments for ever, after a warm-up."""
    for count, given in enumerate(itertools.cycle(arguments)):
        started = time.perf_counter()
        work(*given)
        if count >= _WARM_UP_FRAMES:
            yield 1000 * (time.perf_counter() - started)


def pipeline_times(
    config: WeedingConfig, segmenter: Segmenter, robot: SimulatedRobot
) -> Iterator[float]:
    """Milliseconds of all the work for each pair: from messages to schedules, odometry included."""
    intake = Intake(config, use_nir=config.uses_nir(segmenter))
    perception, controller = Perception(config, segmenter), Controller(config)
    controller.step(Arm(True), Now(robot.drive.start_ns, robot.drive.start_ns))
    seconds = 0.0
    for role, now_ns, message in robot.read(intake.inputs):
        started = time.perf_counter()
        received = intake.receive(role, message, now_ns)
        if isinstance(received, FramePair):
            sighting = perception.observe(received, intake.geometry)
            controller.step(sighting.observation, Now(now_ns, now_ns))
        elif received:
            controller.step(received, Now(now_ns, now_ns))
        seconds += time.perf_counter() - started
        if isinstance(received, FramePair):
            if intake.received["rgb"] > _LEAD_IN_FRAMES:
                yield 1000 * seconds
            seconds = 0


def latency(times: Iterator[float]) -> dict[str, Any]:
    median, p99 = np.percentile(list(times), [50, 99]).round(3).tolist()
    return {"median_ms": median, "p99_ms": p99}


def _row(
    work: str, model: Segmenter | TrayGrader | Detector, times: Iterator[float], frames: int
) -> dict[str, Any]:
    names = {"work": work, "model": model.name, "runtime": model.runtime}
    return names | latency(itertools.islice(times, frames))
