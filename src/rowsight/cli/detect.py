"""Find the apples in images."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import loading, options
from rowsight.errors import RowsightError
from rowsight.reports.box_text import found_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", metavar="IMAGE", type=Path, nargs="+", help="files, or folders")
    parser.add_argument(
        "--model", default="apple", help=f"{options.DETECTOR_HELP} (default: %(default)s)"
    )
    parser.add_argument("--out", metavar="DIR", type=Path, help="for pictures with the boxes")
    options.add_detection(parser)
    options.add_runtime(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from rowsight.workflows.detecting import detect_files

    entries = list(detect_files(loading.detector(args, args.model), args.images, args.out))
    if args.json:
        print(json.dumps(entries))
    elif lines := [found_line(entry) for entry in entries if "error" not in entry]:
        print("\n".join(lines))
    if errors := [entry["error"] for entry in entries if "error" in entry]:
        raise RowsightError("\nrowsight: ".join(errors))
