"""Check a machine's config, model, calibration and sensors, and say what to mend."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.errors import RowsightError
from rowsight.reports.text import findings_table


def add_arguments(parser: ArgumentParser) -> None:
    options.add_config(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--bag", metavar="BAG", type=Path, help="also check a recording's topics")
    source.add_argument("--live", action="store_true", help="also check the running ROS 2 graph")
    parser.add_argument(
        "--seconds", type=options.between(1, 600), default=5, help="how long to look (default: 5)"
    )
    options.add_json(parser)


def run(args: Namespace) -> None:
    from rowsight.workflows.doctor.examination import examine, live_graph

    result = examine(args.config, live_graph(args.seconds) if args.live else args.bag, args.seconds)
    print(json.dumps(result, indent=2) if args.json else findings_table(result["findings"]))
    if faults := result["faults"]:
        raise RowsightError(f"{args.config}: mend the {faults} marked FAIL")
