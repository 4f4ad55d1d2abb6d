"""Time weeding, tray grading and apple detection on this machine, on simulated frames."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.reports.text import timings_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", metavar="FILE", type=Path, default=Path("demo"), help="default: demo"
    )
    parser.add_argument(
        "--frames", type=options.between(1, 100_000, int), default=200, help="default: %(default)s"
    )
    options.add_runtime(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from rowsight.weeding.config import WeedingConfig
    from rowsight.workflows.benchmark import benchmark

    result = benchmark(WeedingConfig.load(args.config), args.frames, options.runtime_settings(args))
    print(json.dumps(result, indent=2) if args.json else timings_table(result))
