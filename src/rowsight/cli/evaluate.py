"""Score a model against labelled frames, trays or boxes."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rowsight.cli import options
from rowsight.errors import RowsightError
from rowsight.reports.box_text import box_scores_table, spread_table
from rowsight.reports.plant_tables import measures_table
from rowsight.reports.text import scores_table
from rowsight.reports.tray_text import cell_scores_table

Scores = dict[str, Any]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "models",
        metavar="MODEL",
        nargs="+",
        help="a shipped model, a model or generator file, 'vegetation' or 'green'; "
        "several detectors give their mean and deviation",
    )
    parser.add_argument("data", metavar="DATA", type=Path, help="a folder of labelled images")
    options.add_split(parser)
    options.add_label_map(parser)
    options.add_resolution(parser)
    options.add_runtime(parser)
    options.add_json(parser)
    options.add_tray(trays := parser.add_argument_group("trays"), required=False)
    options.add_grading(trays)
    options.add_detection(parser.add_argument_group("detectors"))


def run(args: Namespace) -> None:
    from rowsight.workflows.jobs import task_of

    args.model = args.models[0]
    task = task_of(args.model)
    if len(args.models) > 1 and task != "detection":
        raise RowsightError(f"{args.model}: only detectors can be scored several at a time")
    by_task = {"detection": _boxes, "segmentation": _frames, "plant synthesis": _plants}
    scores, text = by_task.get(task, _trays)(args)
    print(json.dumps(scores, indent=2) if args.json else text)


def _described(scores: Scores, table: Callable[[Scores], str]) -> tuple[Scores, str]:
    title = f"{scores['model']} ({scores['runtime']}) on the '{scores['split']}' split"
    return scores, f"{title}\n{table(scores)}"


def _frames(args: Namespace) -> tuple[Scores, str]:
    from rowsight.workflows.evaluate.weeding import evaluate

    segmenter, label_map = options.load_segmenter(args), options.load_label_map(args)
    scores = evaluate(segmenter, args.data, args.split, label_map, args.px_per_mm)
    return _described(scores, scores_table)


def _plants(args: Namespace) -> tuple[Scores, str]:
    measuring, label_map = options.import_training("plants.evaluate"), options.load_label_map(args)
    scores = measuring.evaluate(args.model, args.data, args.split, label_map)
    return _described(scores, measures_table)


def _trays(args: Namespace) -> tuple[Scores, str]:
    from rowsight.workflows.evaluate.trays import evaluate_trays

    grader, labelling = options.load_grader(args), options.load_labelling(args)
    return _described(evaluate_trays(grader, args.data, args.split, labelling), cell_scores_table)


def _boxes(args: Namespace) -> tuple[Scores, str]:
    from rowsight.orchard.scores import spread
    from rowsight.recordings.boxes.folders import read_box_set
    from rowsight.workflows.evaluate.orchard import evaluate_boxes

    box_set = read_box_set(args.data)
    detectors = (options.load_detector(args, model) for model in args.models)
    runs = [evaluate_boxes(detector, args.data, box_set, args.split) for detector in detectors]
    if len(runs) == 1:
        return _described(runs[0], box_scores_table)
    rows = {f"{n}. {run['model']}": spread([run]) for n, run in enumerate(runs, 1)}
    table = spread_table(rows | {"mean": spread(runs)})
    return spread(runs) | {"runs": runs}, f"On the '{runs[0]['split']}' split\n{table}"
