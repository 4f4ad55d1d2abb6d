"""Train a model on labelled images."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable
from pathlib import Path

from rowsight.cli import loading, options
from rowsight.cli.options import between
from rowsight.reports.box_text import box_scores_table
from rowsight.reports.text import scores_table
from rowsight.reports.tray_text import cell_scores_table

_DEFAULT_MINUTES = 10
_TRAINERS = {
    "segmenter": "segmenter.train",
    "spade": "plants.train",
    "tray-grader": "trays.train_grader",
    "cyclegan": "trays.train_cyclegan",
    "detector": "orchard.train",
}


def _some_of(*known: str, nothing: str | None = None) -> Callable[[str], tuple[str, ...]]:
    def listed(text: str) -> tuple[str, ...]:
        given = set(text.lower().replace(",", " ").split())
        chosen = tuple(word for word in known if word.lower() in given)
        if given != {nothing} and not len(given) == len(chosen) > 0:
            raise ArgumentTypeError(f"'{text}' is not a list of {', '.join(known)}")
        return chosen

    return listed


def add_arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)
    _add_segmenter(_add_kind(kinds, "segmenter", "crop and weed", "labelled frames"))
    spade = _add_kind(kinds, "spade", "repainting crops and weeds", "labelled frames")
    _add_frame_options(spade)
    spade.add_argument(
        "--preset",
        choices=["reduced", "paper"],
        help="'reduced' (the default) suits two cores and few frames; "
        "'paper' paints 512 px crops and 128 px weeds, for 50 epochs unless given a budget",
    )
    trays = "labelled trays, or 'simulated'"
    options.add_tray_labels(
        _add_kind(kinds, "tray-grader", "a grade for each cell of a tray", trays)
    )
    cyclegan = _add_kind(kinds, "cyclegan", "a tray's label image, from unpaired images", trays)
    options.add_tray_labels(cyclegan)
    cyclegan.add_argument(
        "--preset",
        choices=["narrow", "paper"],
        default="narrow",
        help="'narrow' suits two cores; 'paper' runs its 60 epochs unless given a budget",
    )
    cyclegan.add_argument(
        "--paired", action="store_true", help="also learn each photo's own labels"
    )
    boxes = "images with boxes, in YOLO, COCO or MinneApple form"
    _add_detector(_add_kind(kinds, "detector", "boxes around fruit", boxes))


def _add_kind(kinds: _SubParsersAction, name: str, purpose: str, data: str) -> ArgumentParser:
    parser = kinds.add_parser(name, help=purpose, description=f"Train a model for {purpose}.")
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help=f"a folder of {data}")
    add("--out", metavar="FILE", type=Path, required=True, help="the model file to write")
    add("--from", dest="source", metavar="MODEL", help="start from a shipped model or a file")
    add("--minutes", type=between(0.001), help=f"time budget (default {_DEFAULT_MINUTES})")
    add("--steps", type=between(1, kind=int), help="step budget, for a repeatable run")
    add("--seed", type=between(0, 2**32, int), default=0)
    add("--resume", action="store_true", help="go on from FILE.checkpoint")
    add(
        "--validation",
        type=between(0, 0.5),
        default=0.15,
        help="the share of images held out, if DATA has no val split "
        "(default 0.15; a segmenter with under 34 frames holds out none)",
    )
    add("--credit", help="what the data is and who made it, to store in the model")
    add("--licence", default="not stated", help="the terms of the data, to store in the model")
    return parser


def _add_frame_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--bands",
        type=_some_of("R", "G", "B", "NIR"),
        help="some of R,G,B,NIR (default: those of --from, else all)",
    )
    options.add_label_map(parser)


def _add_also(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--also",
        metavar="DATA",
        type=Path,
        action="append",
        default=[],
        help="more images to train on, such as generated ones; never used for validation",
    )


def _add_segmenter(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--network",
        choices=["default", "bonnet", "unet", "unet-resnet50", "segnet"],
        help="default: that of --from, else 'default', which is the fastest",
    )
    add(
        "--augment",
        type=_some_of("basic", "texture", "paste", nothing="none"),
        help="some of basic,texture,paste, or none (default: all three)",
    )
    _add_also(parser)
    add(
        "--synthetic-share",
        type=between(0.01, 1),
        help="the share of the patches that are cut from synthetic frames, if any (default 0.5)",
    )
    add("--crop", help="the crop's name in configs (default: that of --from, else FILE's stem)")
    _add_frame_options(parser)
    options.add_resolution(parser)
    add(
        "--scale",
        type=between(0.05, 1),
        help="the network's share of a frame's width (default: to suit the leaves)",
    )
    add(
        "--patch-px",
        type=between(32, 1024, int),
        help="the side of a training patch, after --scale (default 256, or 128 with --from)",
    )
    add(
        "--caution",
        type=between(1, 1000),
        default=2,
        help="call weed only where it is this many times as likely as crop (default %(default)s)",
    )
    add("--starter", action="store_true", help="mark the model as unproven in a field")
    parser.set_defaults(validation=None)


def _add_detector(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _add_also(parser)
    options.add_detector_preset(parser)
    add("--teacher", metavar="MODEL", help="a trained detector whose features are learnt too")
    add(
        "--scale",
        type=between(0.02, 4),
        help="the network's pixels for each of an image's (default: by preset and object size)",
    )


def run(args: Namespace) -> None:
    trainer = loading.training(_TRAINERS[args.kind])
    if args.kind in ("segmenter", "spade"):
        args.label_map = loading.label_map(args)
    elif args.kind != "detector":
        args.labelling = loading.labelling(args)
    if not args.steps and vars(args).get("preset") != "paper":
        args.minutes = args.minutes or _DEFAULT_MINUTES
    result = trainer.train(options.fill(trainer.Recipe, args))
    if result and args.kind == "segmenter":
        print(f"Wrote {args.out}: crop '{result['crop']}', bands {', '.join(result['bands'])}")
        if agreement := result.get("int8_against_float_miou"):
            print(f"INT8 agrees with float to mIoU {agreement:.3f}")
        if "validation" in result:
            print(f"On the validation frames:\n{scores_table(result['validation'])}")
        else:
            print("No frames were held out; score it on others with `rowsight evaluate`.")
    elif result and args.kind == "spade":
        print(f"Wrote {args.out}: bands {', '.join(result['bands'])}")
        print(f"Sample sheets: {result['sheets']}")
    elif result and args.kind == "detector":
        print(f"Wrote {args.out}")
        if "validation" in result:
            print(f"On the validation images:\n{box_scores_table(result['validation'])}")
    elif result:
        print(f"Wrote {args.out}")
        if result["validation"]["trays"]:
            print(f"On the validation trays:\n{cell_scores_table(result['validation'])}")
