"""Run a machine's pipeline over a recording, as if armed, and report on it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.reports import box_text, tray_text
from rowsight.reports.text import run_summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "recording",
        metavar="BAG_OR_FOLDER",
        type=Path,
        help="an mcap, sqlite3 or ROS 1 bag, a BoniRob folder, an event log, or a folder of photos",
    )
    options.add_config(parser)
    parser.add_argument("--model", help="a shipped model or a file, instead of the config's")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)
    parser.add_argument("--rearm", action="store_true", help="arm again after each fault")


def run(args: Namespace) -> None:
    from rowsight.config_file import job_of

    {"weeding": _weeding, "trays": _trays, "orchard": _orchard}[job_of(args.config)](args)


def _orchard(args: Namespace) -> None:
    from rowsight.orchard.config import OrchardConfig
    from rowsight.workflows.replay.orchard import replay_orchard

    summary = replay_orchard(args.recording, OrchardConfig.load(args.config, args.model), args.out)
    print(run_summary(summary, args.out, box_text.run_facts))


def _trays(args: Namespace) -> None:
    from rowsight.trays.config import TrayConfig
    from rowsight.workflows.replay.trays import replay_trays

    summary = replay_trays(args.recording, TrayConfig.load(args.config, args.model), args.out)
    print(run_summary(summary, args.out, tray_text.run_facts))


def _weeding(args: Namespace) -> None:
    from rowsight.weeding.config import WeedingConfig
    from rowsight.workflows.replay.weeding import replay

    config = WeedingConfig.load(args.config, args.model)
    print(run_summary(replay(args.recording, config, args.out, rearm=args.rearm), args.out))
