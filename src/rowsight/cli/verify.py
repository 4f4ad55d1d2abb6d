"""Check models on this device: agreement with ONNX Runtime's CPU, latency and memory."""

import json
from argparse import ArgumentParser, Namespace

from rowsight.cli import options
from rowsight.errors import RowsightError
from rowsight.reports.text import verification_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", metavar="MODEL", nargs="*", help="default: every shipped one")
    parser.add_argument(
        "--frames", type=options.between(1, 100_000, int), default=50, help="default: %(default)s"
    )
    options.add_runtime(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from rowsight.workflows.verifying import verify

    result = verify(args.models, args.frames, options.runtime_settings(args))
    print(json.dumps(result, indent=2) if args.json else verification_table(result))
    if failed := [row["model"] for row in result["models"] if row["fault"]]:
        raise RowsightError(f"not fit for this device as set: {', '.join(failed)}")
