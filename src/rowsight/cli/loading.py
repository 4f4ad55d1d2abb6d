"""From options to what they name. The libraries are imported only then."""

from argparse import Namespace
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from rowsight.cli.options import given, runtime_settings
from rowsight.errors import MissingExtraError

if TYPE_CHECKING:
    from rowsight.orchard.detector import Detector
    from rowsight.recordings.labels import LabelMap
    from rowsight.recordings.tray_folder import Labelling
    from rowsight.trays.grader import TrayGrader
    from rowsight.weeding.segmenter import Segmenter


def training(module: str, extra: str = "train") -> ModuleType:
    try:
        return import_module(f"rowsight_training.{module}")
    except ModuleNotFoundError:
        raise MissingExtraError(extra) from None


def segmenter(args: Namespace, model: str) -> "Segmenter":
    from rowsight.weeding.segmenter import Segmenter

    return Segmenter.load(model, **runtime_settings(args))


def label_map(args: Namespace) -> "LabelMap | None":
    from rowsight.recordings.labels import LabelMap

    return LabelMap.parse(args.label_map) if args.label_map else None


def grader(args: Namespace, model: str) -> "TrayGrader":
    from rowsight.trays.grader import GradingSettings, TrayGrader

    grading = given(args, *GradingSettings.model_fields)
    return TrayGrader.load(model, **grading, **runtime_settings(args))


def labelling(args: Namespace) -> "Labelling":
    from rowsight.recordings.tray_folder import Labelling
    from rowsight.recordings.tray_labels import parse_words
    from rowsight.trays.grades import Layout

    layout = Layout.parse(args.tray) if args.tray else None
    return Labelling(layout, args.rectified, args.corners, parse_words(vars(args).get("label_map")))


def detector(args: Namespace, model: str) -> "Detector":
    from rowsight.orchard.detector import Detector

    detection = given(args, "min_score", "scale", "classes")
    return Detector.load(model, **detection, **runtime_settings(args))


def of_job(args: Namespace, job: str, model: str) -> Any:
    loaders = {"weeding": segmenter, "trays": grader, "orchard": detector}
    return loaders[job](args, model)
