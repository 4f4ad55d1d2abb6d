"""Weed a simulated sugar beet field, without ROS, and write a report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.reports.text import run_summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", choices=["weeding"], default="weeding")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default=Path("out/demo"), help="default: %(default)s"
    )


def run(args: Namespace) -> None:
    from rowsight import shipped
    from rowsight.simulate import simulate
    from rowsight.simulation.drive import Drive
    from rowsight.weeding.config import WeedingConfig

    config = WeedingConfig.load(shipped.CONFIGS / "demo.yaml")
    summary = simulate(config, config.load_segmenter(), Drive(noisy=True), args.out)
    print(run_summary(summary, args.out))
