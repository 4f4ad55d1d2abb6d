"""Score a model against labelled frames."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.reports.text import scores_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=options.MODEL_HELP)
    parser.add_argument("data", metavar="DATA", type=Path, help="a folder of labelled frames")
    options.add_split(parser)
    options.add_label_map(parser)
    options.add_resolution(parser)
    options.add_runtime(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from rowsight.evaluation import evaluate

    segmenter, label_map = options.load_segmenter(args), options.load_label_map(args)
    scores = evaluate(segmenter, args.data, args.split, label_map, args.px_per_mm)
    if args.json:
        print(json.dumps(scores, indent=2))
    else:
        print(f"{scores['model']} ({scores['runtime']}) on the '{scores['split']}' split")
        print(scores_table(scores))
