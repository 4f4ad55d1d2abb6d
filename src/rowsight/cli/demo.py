"""Weed a simulated field or grade simulated trays, without ROS, and write a report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight import shipped
from rowsight.reports import tray_text
from rowsight.reports.text import run_summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", choices=["weeding", "trays"], default="weeding")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: out/demo, or out/trays")


def run(args: Namespace) -> None:
    if args.job == "trays":
        _trays(args.out or Path("out/trays"))
    else:
        _weeding(args.out or Path("out/demo"))


def _weeding(out: Path) -> None:
    from rowsight.simulate import simulate
    from rowsight.simulation.drive import Drive
    from rowsight.weeding.config import WeedingConfig

    config = WeedingConfig.load(shipped.CONFIGS / "demo.yaml")
    print(run_summary(simulate(config, config.load_segmenter(), Drive(noisy=True), out), out))


def _trays(out: Path) -> None:
    from rowsight.simulate_trays import simulate_trays
    from rowsight.simulation.trays.belt import Batch
    from rowsight.trays.config import TrayConfig

    config = TrayConfig.load(shipped.CONFIGS / "transplanter.yaml")
    print(run_summary(simulate_trays(config, Batch(), out), out, tray_text.run_facts))
