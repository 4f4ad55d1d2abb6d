"""Make a data set of what you drew or corrected in CVAT, X-AnyLabeling or LabelMe."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.reports.text import tally


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="the frames, with any JSON files beside them")
    add("--cvat", metavar="EXPORT", type=Path, help="a ZIP or XML in 'CVAT for images 1.1'")
    add("--out", metavar="DIR", type=Path, required=True, help="a new folder")
    options.add_job(parser)
    add("--label-map", metavar="MAP", help="your own names: 'beet=crop,thistle=weed'")
    add(
        "--test-share",
        type=options.between(0, 0.9),
        default=0.25,
        help="of the frames, held out from the end (default: %(default)s)",
    )
    add(
        "--unchecked",
        action="store_true",
        help="also train on frames that are as the model drew them",
    )


def run(args: Namespace) -> None:
    from rowsight.workflows.labelling.importing import Order, import_labels

    print(f"Wrote {args.out}: {tally(import_labels(options.fill(Order, args)))}")
