"""Weed a field, grade trays or count apples, in simulation and without ROS, with a report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight import shipped
from rowsight.reports import box_text, tray_text
from rowsight.reports.text import run_summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "job", nargs="?", choices=["weeding", "trays", "orchard"], default="weeding"
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="default: out/demo, out/trays or out/orchard"
    )


def run(args: Namespace) -> None:
    if args.job == "trays":
        _trays(args.out or Path("out/trays"))
    elif args.job == "orchard":
        _orchard(args.out or Path("out/orchard"))
    else:
        _weeding(args.out or Path("out/demo"))


def _weeding(out: Path) -> None:
    from rowsight.simulation.drive import Drive
    from rowsight.weeding.config import WeedingConfig
    from rowsight.workflows.simulate.weeding import simulate

    config = WeedingConfig.load(shipped.CONFIGS / "demo.yaml")
    print(run_summary(simulate(config, config.load_segmenter(), Drive(noisy=True), out), out))


def _orchard(out: Path) -> None:
    from rowsight.orchard.config import OrchardConfig
    from rowsight.simulation.orchard.drive import RowDrive
    from rowsight.workflows.simulate.orchard import simulate_orchard

    config = OrchardConfig.load(shipped.CONFIGS / "orchard.yaml")
    print(run_summary(simulate_orchard(config, RowDrive(), out), out, box_text.run_facts))


def _trays(out: Path) -> None:
    from rowsight.simulation.trays.belt import Batch
    from rowsight.trays.config import TrayConfig
    from rowsight.workflows.simulate.trays import simulate_trays

    config = TrayConfig.load(shipped.CONFIGS / "transplanter.yaml")
    print(run_summary(simulate_trays(config, Batch(), out), out, tray_text.run_facts))
