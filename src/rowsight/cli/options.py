"""Options that several commands share."""

import dataclasses
import json
import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rowsight.errors import RowsightError
from rowsight.reports.text import findings_table

MODEL_HELP = "carrot, sugar-beet, a model file, or 'vegetation' to call all plants weed"
DETECTOR_HELP = "apple, apple-yolov5m, a model file, or a YOLOv5 or Ultralytics ONNX export"
TRAY_MODEL_HELP = "seedling, seedling-cyclegan, a model file, or 'green' for a threshold"


def between(low: float, high: float = math.inf, kind: type = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (low <= (value := kind(text)) <= high and math.isfinite(value)):
            raise ArgumentTypeError(f"{text} is not between {low:g} and {high:g}")
        return value

    return number


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of these options that the user gave."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def fill(kind: Any, args: Namespace, **usual: Any) -> Any:
    """A dataclass from the options of the same names. One that was not given keeps its default."""
    fields = dataclasses.fields(kind)
    unset = {f.name: None for f in fields if f.default is f.default_factory is dataclasses.MISSING}
    return kind(**unset | usual | given(args, *(field.name for field in fields)))


def add_runtime(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--runtime",
        help="onnxruntime, openvino, cuda or tensorrt (default: tensorrt on a Jetson, else CPU)",
    )
    add_precision(parser)
    parser.add_argument("--threads", type=int, help="for the network (default: the cores, up to 4)")


def add_precision(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--precision",
        help="int8, float16 or float32 (default: float16 on a GPU, else int8 if the model passed)",
    )


def runtime_settings(args: Namespace) -> dict[str, Any]:
    return given(args, "runtime", "precision", "threads")


def add_split(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--split", choices=["train", "val", "test", "all"], help="default: test, else val, else all"
    )


def add_resolution(parser: _ActionsContainer) -> None:
    parser.add_argument("--px-per-mm", type=between(0.01), help="the frames' ground resolution")


def add_label_map(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--label-map",
        metavar="MAP",
        help="classes of other ids or colours: '0=soil,1=weed,2=crop', "
        "'#000000=soil,#ff0000=crop,other=weed', or a YAML file of such pairs",
    )


def _corners(text: str) -> list[list[float]]:
    numbers = [float(number) for number in re.findall(r"[^\s,;()\[\]]+", text)]
    if len(numbers) != 8:
        raise ArgumentTypeError(
            f"'{text}' is not four points, as in '10,20 590,20 590,1180 10,1180'"
        )
    return [numbers[n : n + 2] for n in range(0, 8, 2)]


def add_tray(parser: _ActionsContainer, *, required: bool) -> None:
    parser.add_argument(
        "--tray", metavar="ROWSxCOLS", required=required, help="rows are counted down the image"
    )
    placing = parser.add_mutually_exclusive_group()
    placing.add_argument(
        "--rectified", action="store_true", help="an image is exactly the cell grid"
    )
    add_corners(placing)


def add_corners(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--corners", type=_corners, metavar="'X,Y X,Y X,Y X,Y'", help="of the cell grid, in pixels"
    )


def add_grading(parser: _ActionsContainer) -> None:
    add = parser.add_argument
    add(
        "--weak-below",
        type=between(0, 1),
        metavar="SHARE",
        help="weak under this share of the tray's median leaf area (seedling: 0.5)",
    )
    add(
        "--min-leaf-area",
        type=between(0, 10),
        metavar="CELLS",
        help="and under this leaf area (seedling: 0.02)",
    )
    add("--min-confidence", type=between(0.5, 0.999), metavar="CHANCE", help="for a pick (0.6)")


def add_tray_labels(parser: _ActionsContainer) -> None:
    add_tray(parser, required=False)
    parser.add_argument("--label-map", metavar="MAP", help="your words: 'gut=healthy,leer=empty'")


def add_detector_preset(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--preset",
        choices=["fast", "yolov5m", "paper"],
        help="'fast' (the default) and 'yolov5m' suit two cores; "
        "'paper' is YOLOv5m at 1280x704, and runs its 50 epochs unless given a budget",
    )


def add_detection(parser: _ActionsContainer) -> None:
    add = parser.add_argument
    add("--min-score", type=between(0, 1), help="drop boxes that score less (default: the model's)")
    add("--scale", type=between(0.02, 4), help="the network's pixels for each of an image's")
    add("--classes", metavar="NAME", nargs="+", help="report only these")


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", metavar="FILE", type=Path, required=True, help="the machine's config"
    )


def add_dry_run(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="use a simulated valve controller")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")


def print_findings(result: dict[str, Any], subject: Path, *, as_json: bool) -> None:
    print(json.dumps(result, indent=2) if as_json else findings_table(result["findings"]))
    if faults := result["faults"]:
        raise RowsightError(f"{subject}: mend the {faults} marked FAIL")


def add_job(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--job", choices=["weeding", "trays", "orchard"], help="if the folder does not tell"
    )


def add_model_settings(parser: ArgumentParser) -> None:
    """For a command that takes a model of any job."""
    add_runtime(parser)
    add_resolution(parser.add_argument_group("segmenters"))
    add_tray(trays := parser.add_argument_group("trays"), required=False)
    add_grading(trays)
    add_detection(parser.add_argument_group("detectors"))
