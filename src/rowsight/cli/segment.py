"""Write a soil/crop/weed mask and an overlay for each frame of a folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import loading, options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="with rgb/ and maybe nir/")
    parser.add_argument("--model", required=True, help=options.MODEL_HELP)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)
    options.add_resolution(parser)
    options.add_runtime(parser)


def run(args: Namespace) -> None:
    from rowsight.workflows.segmenting import segment_folder

    count = segment_folder(
        loading.segmenter(args, args.model), args.folder, args.out, args.px_per_mm
    )
    print(f"Wrote {count} masks to {args.out / 'masks'}, overlays to {args.out / 'overlays'}")
