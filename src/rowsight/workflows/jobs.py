"""Opening a config or a model without knowing which of the three jobs it is for."""

from pathlib import Path
from typing import Any

from rowsight.config_file import Job, MachineConfig, job_of
from rowsight.errors import RowsightError
from rowsight.inference.model_file import Metadata, ModelFile, is_own, read_graph
from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.detector import Detector
from rowsight.orchard.intake import Intake as OrchardIntake
from rowsight.streams import Input
from rowsight.trays.cell_models import NO_MODEL as GREEN
from rowsight.trays.config import TrayConfig
from rowsight.trays.grader import TrayGrader
from rowsight.trays.perception import tray_inputs
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake as WeedingIntake
from rowsight.weeding.segmenter import NO_MODEL, Segmenter

_CONFIGS: dict[Job, type[MachineConfig]] = {
    "weeding": WeedingConfig,
    "trays": TrayConfig,
    "orchard": OrchardConfig,
}

Loaded = Segmenter | TrayGrader | Detector


def config_kind(path: str | Path) -> type[MachineConfig]:
    return _CONFIGS[job_of(path)]


def load_config(path: str | Path, model: str | None = None) -> MachineConfig:
    return config_kind(path).load(path, model)


def inputs_of(config: MachineConfig) -> dict[str, Input]:
    """The topics that it may read, whatever its model."""
    if isinstance(config, TrayConfig):
        return tray_inputs(config)
    if isinstance(config, OrchardConfig):
        return OrchardIntake(config.camera).inputs
    assert isinstance(config, WeedingConfig)
    inputs = WeedingIntake(config, use_nir=True).inputs
    return inputs | {r: i._replace(required=False) for r, i in inputs.items() if r == "nir"}


def task_of(model: str) -> str:
    """An ONNX file that is not Rowsight's is taken for a YOLO export."""
    if model in (NO_MODEL, GREEN):
        return "tray grading" if model == GREEN else "segmentation"
    path, graph = read_graph(model)
    return ModelFile.of(path, graph, Metadata).metadata.task if is_own(graph) else "detection"


def job_of_model(model: str) -> Job:
    jobs: dict[str, Job] = {
        "segmentation": "weeding",
        "tray grading": "trays",
        "detection": "orchard",
    }
    if (task := task_of(model)) not in jobs:
        raise RowsightError(f"{model}: a model for {task}, not a segmenter, grader or detector")
    return jobs[task]


def load_model(model: str, **settings: Any) -> Loaded:
    """The tray finder is part of every grader, so it stands for the default one."""
    match task := task_of(model):
        case "segmentation":
            return Segmenter.load(model, **settings)
        case "tray grading":
            return TrayGrader.load(model, **settings)
        case "tray finding":
            return TrayGrader.load(**settings)
        case "detection":
            return Detector.load(model, **settings)
    raise RowsightError(f"{model}: a model for {task}, which does not run on a robot")
