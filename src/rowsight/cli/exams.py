"""The options that `evaluate` and `compare` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rowsight.cli import loading, options

if TYPE_CHECKING:
    from rowsight.workflows.evaluate.exam import Exam


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help="a folder of labelled images")
    options.add_split(parser)
    options.add_label_map(parser)
    options.add_json(parser)
    options.add_model_settings(parser)


def exam_for(job: str, args: Namespace) -> "Exam":
    if job == "weeding":
        from rowsight.workflows.evaluate.weeding import FrameExam

        return FrameExam(args.data, args.split, loading.label_map(args), args.px_per_mm)
    if job == "trays":
        from rowsight.workflows.evaluate.trays import TrayExam

        return TrayExam(args.data, args.split, loading.labelling(args))
    from rowsight.workflows.evaluate.orchard import BoxExam

    return BoxExam(args.data, args.split)
