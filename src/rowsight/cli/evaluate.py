"""Score a model against labelled frames or trays."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.reports.text import scores_table
from rowsight.reports.tray_text import cell_scores_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a shipped model, a model file, 'vegetation' or 'green'"
    )
    parser.add_argument("data", metavar="DATA", type=Path, help="a folder of labelled images")
    options.add_split(parser)
    options.add_label_map(parser)
    options.add_resolution(parser)
    options.add_runtime(parser)
    options.add_json(parser)
    options.add_tray(trays := parser.add_argument_group("trays"), required=False)
    options.add_grading(trays)


def run(args: Namespace) -> None:
    from rowsight.evaluation import evaluate, grades_trays
    from rowsight.grading import evaluate_trays

    if grades_trays(args.model):
        grader, labelling = options.load_grader(args), options.load_labelling(args)
        scores, table = evaluate_trays(grader, args.data, args.split, labelling), cell_scores_table
    else:
        segmenter, label_map = options.load_segmenter(args), options.load_label_map(args)
        scores, table = (
            evaluate(segmenter, args.data, args.split, label_map, args.px_per_mm),
            scores_table,
        )
    if args.json:
        print(json.dumps(scores, indent=2))
    else:
        print(f"{scores['model']} ({scores['runtime']}) on the '{scores['split']}' split")
        print(table(scores))
