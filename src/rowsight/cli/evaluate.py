"""Score a model against labelled frames, trays or boxes."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from rowsight.cli import exams, loading
from rowsight.errors import RowsightError
from rowsight.reports.box_text import box_scores_table, spread_table
from rowsight.reports.plant_tables import measures_table
from rowsight.reports.text import scores_table
from rowsight.reports.tray_text import cell_scores_table

_TABLES = {"weeding": scores_table, "trays": cell_scores_table, "orchard": box_scores_table}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "models",
        metavar="MODEL",
        nargs="+",
        help="a shipped model, a model or generator file, 'vegetation' or 'green'; "
        "several detectors give their mean and deviation",
    )
    exams.add_arguments(parser)


def run(args: Namespace) -> None:
    from rowsight.workflows.jobs import job_of_model, task_of

    first, *others = args.models
    if (task := task_of(first)) != "detection" and others:
        raise RowsightError(f"{first}: only detectors have a mean; see `rowsight compare`")
    table: Callable[[Any], str]
    if task == "plant synthesis":
        measuring, table = loading.training("plants.evaluate"), measures_table
        runs = [measuring.evaluate(first, args.data, args.split, loading.label_map(args))]
    else:
        exam, table = exams.exam_for(job := job_of_model(first), args), _TABLES[job]
        runs = [exam.take(loading.of_job(args, job, model)).scores for model in args.models]
    if others:
        from rowsight.orchard.scores import spread

        rows = {f"{n}. {run['model']}": spread([run]) for n, run in enumerate(runs, 1)}
        scores: dict[str, Any] = spread(runs) | {"runs": runs}
        text = f"On the '{runs[0]['split']}' split\n{spread_table(rows | {'mean': spread(runs)})}"
    else:
        scores = runs[0]
        title = f"{scores['model']} ({scores['runtime']}) on the '{scores['split']}' split"
        text = f"{title}\n{table(scores)}"
    print(json.dumps(scores, indent=2) if args.json else text)
