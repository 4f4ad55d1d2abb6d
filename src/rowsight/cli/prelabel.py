"""Label frames with a model, for you to correct in CVAT, X-AnyLabeling or LabelMe."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from rowsight.cli import loading, options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="a capture, a frame folder, or photos")
    add("--model", required=True, help="of any job: a shipped one, a file, 'vegetation' or 'green'")
    add("--out", metavar="DIR", type=Path, required=True, help="a new folder")
    options.add_model_settings(parser)


def run(args: Namespace) -> None:
    from rowsight.inference.model_file import model_id
    from rowsight.workflows.jobs import job_of_model
    from rowsight.workflows.labelling.prelabel import BoxPen, PlantPen, TrayPen, prelabel

    pens: dict[str, Callable[[], PlantPen | TrayPen | BoxPen]] = {
        "weeding": lambda: PlantPen(loading.segmenter(args, args.model), args.px_per_mm),
        "trays": lambda: TrayPen(loading.grader(args, args.model), loading.labelling(args)),
        "orchard": lambda: BoxPen(loading.detector(args, args.model)),
    }
    count = prelabel(args.folder, pens[job_of_model(args.model)](), model_id(args.model), args.out)
    print(f"Wrote {count} model-labelled frames. Correct them in one of these:")
    print(f"  X-AnyLabeling or LabelMe: open {args.out / 'rgb'}")
    print(f"  CVAT: a task of those images with {args.out / 'cvat-labels.json'}; upload cvat.xml")
