"""Label images with a model's boxes, as a YOLO data set marked as model-labelled."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import loading, options
from rowsight.reports.text import tally


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("images", metavar="FOLDER", type=Path, help="real or generated images")
    add("--out", metavar="DIR", type=Path, required=True, help="for copies of them, with labels")
    add(
        "--model",
        default="apple",
        help=f"{options.DETECTOR_HELP}; or one trained on COCO: 'mask-rcnn', or a hub id such as "
        "facebook/detr-resnet-50 (default: %(default)s)",
    )
    add("--classes", metavar="NAME", nargs="+", help="default: apple, if the model has it")
    add("--min-score", type=options.between(0, 1), help="default: the model's; for COCO, 0.7")
    add(
        "--side-px",
        type=options.between(64, 4096, int),
        help="the shorter side of what a COCO detector sees (default: 800)",
    )
    add("--split", choices=["train", "val", "test"], help="label this part alone")


def run(args: Namespace) -> None:
    annotating = loading.training("orchard.annotate", "synthesis")
    annotator = annotating.load_annotator(args.model, args.classes, args.min_score, args.side_px)
    done = annotating.annotate(args.images, annotator, args.out, args.split)
    print(f"Wrote {args.out}: {tally(done)}; {annotator.description}")
