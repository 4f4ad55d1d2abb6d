"""Check a machine's config, model, calibration and sensors, and say what to mend."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options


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
    from rowsight.workflows.doctor.examination import examine
    from rowsight.workflows.live_graph import listen

    result = examine(args.config, listen(args.seconds) if args.live else args.bag, args.seconds)
    options.print_findings(result, args.config, as_json=args.json)
