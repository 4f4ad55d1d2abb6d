"""Opening a config or a model without knowing which of the three jobs it is for."""

from pathlib import Path
from typing import Any

from rowsight.config_file import Job, MachineConfig, job_of
from rowsight.errors import RowsightError
from rowsight.evaluation import task_of
from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.detector import Detector
from rowsight.trays.config import TrayConfig
from rowsight.trays.grader import TrayGrader
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.segmenter import Segmenter

CONFIGS: dict[Job, type[MachineConfig]] = {
    "weeding": WeedingConfig,
    "trays": TrayConfig,
    "orchard": OrchardConfig,
}

Loaded = Segmenter | TrayGrader | Detector


def load_config(path: str | Path, model: str | None = None) -> MachineConfig:
    return CONFIGS[job_of(path)].load(path, model)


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
