"""Run a paper's experiment, and write its tables."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import loading, options
from rowsight.cli.options import between
from rowsight.reports.box_text import spread_table
from rowsight.reports.plant_tables import experiment_text


def add_arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)
    purpose = "Train segmenters on real, repainted and augmented frames, and compare them."
    _add_plants(kinds.add_parser("plants", help=purpose, description=purpose))
    purpose = "Train detectors on real, generated and mixed data, and test them on real images."
    _add_orchard(kinds.add_parser("orchard", help=purpose, description=purpose))


def _add_plants(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help="labelled frames, with a test split")
    add("--config", metavar="FILE", required=True, help="paper, few-frames, networks, or a file")
    add("--out", metavar="DIR", type=Path, required=True, help="a stopped run goes on there")
    add("--jobs", type=between(1, 256, int), help="training runs at a time (default 1)")
    options.add_label_map(parser)


def _add_orchard(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("real", metavar="REAL", type=Path, help="labelled images, with a test split")
    add("generated", metavar="GENERATED", type=Path, help="as `rowsight annotate` wrote them")
    add("--out", metavar="DIR", type=Path, required=True, help="a stopped run goes on there")
    add(
        "--runs", type=between(1, 100, int), default=5, help="seeds for each (default: %(default)s)"
    )
    options.add_detector_preset(parser)
    add("--steps", type=between(1, kind=int), help="of each run (default: 1500, or the paper's)")


def run(args: Namespace) -> None:
    if args.kind == "plants":
        experiment = loading.training("plants.experiment.run")
        args.label_map = loading.label_map(args)
        print(experiment_text(experiment.run(options.fill(experiment.Order, args))))
    else:
        experiment = loading.training("orchard.experiment")
        print(spread_table(experiment.run(options.fill(experiment.Plan, args))["table"]))
    print(f"Report: {args.out / 'report.html'}")
