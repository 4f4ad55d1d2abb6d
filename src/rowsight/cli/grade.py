"""Grade each cell of a plug tray as healthy, weak or empty."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import loading, options
from rowsight.errors import RowsightError
from rowsight.reports.tray_text import cells_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", metavar="IMAGE", type=Path, nargs="+", help="photos, or folders")
    options.add_tray(parser, required=True)
    parser.add_argument(
        "--model", default="seedling", help=f"{options.TRAY_MODEL_HELP} (default: %(default)s)"
    )
    parser.add_argument("--out", metavar="DIR", type=Path, help="for pictures and label images")
    options.add_grading(parser)
    options.add_runtime(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from rowsight.trays.grades import Layout
    from rowsight.workflows.grading import grade_files

    layout, placing = (
        Layout.parse(args.tray),
        {"rectified": args.rectified, "corners": args.corners},
    )
    entries = list(
        grade_files(loading.grader(args, args.model), args.images, layout, args.out, **placing)
    )
    if args.json:
        print(json.dumps(entries))
    elif tables := [cells_table(entry) for entry in entries if "error" not in entry]:
        print("\n\n".join(tables))
    if errors := [entry["error"] for entry in entries if "error" in entry]:
        raise RowsightError("\nrowsight: ".join(errors))
