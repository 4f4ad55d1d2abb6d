"""Run a paper's experiment, and write its table."""

import dataclasses
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.cli.options import between
from rowsight.reports.box_text import spread_table


def add_arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)
    purpose = "Train detectors on real, generated and mixed data, and test them on real images."
    orchard = kinds.add_parser("orchard", help=purpose, description=purpose)
    add = orchard.add_argument
    add("real", metavar="REAL", type=Path, help="labelled images, with a test split")
    add("generated", metavar="GENERATED", type=Path, help="as `rowsight annotate` wrote them")
    add("--out", metavar="DIR", type=Path, required=True, help="a stopped run goes on there")
    add(
        "--runs", type=between(1, 100, int), default=5, help="seeds for each (default: %(default)s)"
    )
    options.add_detector_preset(orchard)
    add("--steps", type=between(1, kind=int), help="of each run (default: 1500, or the paper's)")


def run(args: Namespace) -> None:
    experiment = options.import_training("orchard.experiment")
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(experiment.Plan)}
    summary = experiment.run(experiment.Plan(**given))
    print(f"{spread_table(summary['table'])}\nReport: {args.out / 'report.html'}")
