"""Run the weeding pipeline over a recording, as if armed, and report on it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.reports.text import run_summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "recording",
        metavar="BAG_OR_FOLDER",
        type=Path,
        help="an mcap, sqlite3 or ROS 1 bag, a BoniRob folder, or a node's event log",
    )
    options.add_config(parser)
    parser.add_argument("--model", help=f"instead of the config's: {options.MODEL_HELP}")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)
    parser.add_argument("--rearm", action="store_true", help="arm again after each fault")


def run(args: Namespace) -> None:
    from rowsight.replay import replay
    from rowsight.weeding.config import WeedingConfig

    config = WeedingConfig.load(args.config, args.model)
    print(run_summary(replay(args.recording, config, args.out, rearm=args.rearm), args.out))
