"""`rowsight verify`: each model's results, time and memory on this device's runtime."""

import itertools
import multiprocessing
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from rowsight import shipped
from rowsight.errors import RowsightError
from rowsight.inference.settings import InferenceSettings
from rowsight.memory import resident_mb
from rowsight.orchard.boxes import Detections, overlaps
from rowsight.orchard.detector import Detector
from rowsight.settings import validate
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.trays.grader import TrayGrader
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.segmenter import Segmenter
from rowsight.workflows import benchmark
from rowsight.workflows.jobs import Loaded, load_model, task_of

LEAST_AGREEMENT = 0.9

_REFERENCE = {"runtime": "onnxruntime", "precision": "float32"}
_SAME_BOX = 0.7  # as IoU


class _Trial(NamedTuple):
    inputs: Callable[[], Sequence[Sequence[Any]]]
    work: Callable[..., Any]
    """From the model and an input."""
    matches: Callable[[Any, Any], np.ndarray]
    """For each thing that either of two results holds, whether the other has it too."""


def _same_plant_pixels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first == second)[(first | second) > 0]


def _same_boxes(first: Detections, second: Detections) -> np.ndarray:
    same = overlaps(first.boxes, second.boxes) > _SAME_BOX
    same &= np.equal.outer(first.class_ids, second.class_ids)
    return np.concatenate([same.any(axis=0), same.any(axis=1)])


@cache
def _field() -> Sequence[Sequence[Any]]:
    robot = SimulatedRobot(WeedingConfig.load("demo"), Drive(seconds=10))
    return benchmark.simulated_frames(robot)


_TRIALS = {
    Segmenter: _Trial(_field, lambda model, *pair: model.segment(*pair).mask, _same_plant_pixels),
    TrayGrader: _Trial(
        cache(partial(benchmark.simulated_trays, (966, 1296))),
        lambda model, rgb: model.grade(rgb, benchmark.TRAY).grades.ravel(),
        np.equal,
    ),
    Detector: _Trial(cache(benchmark.simulated_trees), Detector.detect, _same_boxes),
}


def verify(models: Sequence[str], frames: int, asked: Mapping[str, object]) -> dict[str, Any]:
    """A model that fails has a `fault`, and the others are still checked."""
    settings = validate(InferenceSettings, dict(asked), Path("options"))
    names = shipped.names(shipped.MODELS, ".onnx")
    models = models or [name for name in names if task_of(name) != "tray finding"]
    rows = []
    for model in tqdm(models, "verifying", unit="model", leave=False, disable=None):
        try:
            found = _verified(model, frames, settings)
        except (RowsightError, BrokenProcessPool) as error:
            found = {"fault": str(error)}
        rows.append({"model": Path(model).stem} | found)
    return {"machine": benchmark.machine(), "models": rows}


def _verified(model: str, frames: int, settings: InferenceSettings) -> dict[str, Any]:
    tested, reference = load_model(model, **dict(settings)), load_model(model, **_REFERENCE)
    trial = _trial_of(tested)
    pairs = ([trial.work(each, *given) for each in (tested, reference)] for given in trial.inputs())
    matches = np.concatenate([trial.matches(*pair) for pair in pairs])
    agreement = round(float(matches.mean()), 4) if matches.size else None
    is_off = agreement is not None and agreement < LEAST_AGREEMENT
    fault = f"{tested.name}: agrees on under {LEAST_AGREEMENT:.0%}; try more precision" * is_off
    # A new process shows the memory that a node would take, with its engine already built.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        costs = pool.submit(_costs, model, frames, settings, trial.inputs()).result()
    return {"runtime": tested.runtime, "agreement": agreement, **costs, "fault": fault}


def _costs(
    model: str, frames: int, settings: InferenceSettings, inputs: Sequence[Sequence[Any]]
) -> dict[str, Any]:
    free_mb = _free_gpu_mb(settings)
    loaded = load_model(model, **dict(settings))
    times = benchmark.call_times(partial(_trial_of(loaded).work, loaded), inputs)
    costs = benchmark.latency(itertools.islice(times, frames))
    gpu_mb = None if free_mb is None else free_mb - (_free_gpu_mb(settings) or 0)
    return costs | {"resident_mb": round(resident_mb()), "gpu_mb": gpu_mb}


def _trial_of(model: Loaded) -> _Trial:
    return next(trial for kind, trial in _TRIALS.items() if isinstance(model, kind))


def _free_gpu_mb(settings: InferenceSettings) -> int | None:
    if settings.chosen_runtime() != "tensorrt":
        return None
    from rowsight.inference.gpu.device import free_bytes

    return free_bytes() // 10**6
