"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rowsight.recordings.labels import LabelMap
    from rowsight.weeding.segmenter import Segmenter

MODEL_HELP = "carrot, sugar-beet, a model file, or 'vegetation' to call all plants weed"


def between(low: float, high: float = math.inf, kind: type = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (low <= (value := kind(text)) <= high and math.isfinite(value)):
            raise ArgumentTypeError(f"{text} is not between {low:g} and {high:g}")
        return value

    return number


def add_runtime(parser: ArgumentParser) -> None:
    parser.add_argument("--runtime", help="onnxruntime or openvino (default: openvino if present)")
    parser.add_argument("--precision", help="int8 or float32 (default: int8 if the model passed)")
    parser.add_argument("--threads", type=int, help="for the network (default: the cores, up to 4)")


def runtime_settings(args: Namespace) -> dict[str, object]:
    given = {key: getattr(args, key) for key in ("runtime", "precision", "threads")}
    return {key: value for key, value in given.items() if value is not None}


def load_segmenter(args: Namespace) -> "Segmenter":
    from rowsight.weeding.segmenter import Segmenter

    return Segmenter.load(args.model, **runtime_settings(args))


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


def load_label_map(args: Namespace) -> "LabelMap | None":
    from rowsight.recordings.labels import LabelMap

    return LabelMap.parse(args.label_map) if args.label_map else None


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", metavar="FILE", type=Path, required=True, help="the machine's config"
    )


def add_dry_run(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="use a simulated valve controller")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")
