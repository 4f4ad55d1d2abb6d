"""Compare two models on the same labelled data, in a report with the worst images first."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import exams, loading
from rowsight.errors import RowsightError
from rowsight.reports.text import comparison_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a shipped model or a model file, of any job")
    parser.add_argument("new", metavar="NEW", help="another, of the same job")
    exams.add_arguments(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)


def run(args: Namespace) -> None:
    from rowsight.workflows.evaluate.comparing import compare
    from rowsight.workflows.jobs import job_of_model

    if (job := job_of_model(args.old)) != (other := job_of_model(args.new)):
        raise RowsightError(f"{args.old} is a model for {job}, and {args.new} one for {other}")
    models = [loading.of_job(args, job, model) for model in (args.old, args.new)]
    summary = compare(exams.exam_for(job, args), models, args.out)
    print(json.dumps(summary, indent=2) if args.json else comparison_table(summary, args.out))
