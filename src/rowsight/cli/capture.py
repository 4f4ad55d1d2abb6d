"""Keep the frames of a recording that are most worth labelling."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options
from rowsight.cli.options import between


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", metavar="BAG_OR_FOLDER", type=Path, help="as for replay")
    options.add_config(parser)
    add("--model", help="a shipped model or a file, instead of the config's")
    add("--out", metavar="DIR", type=Path, required=True, help="frames there compete with the new")
    add("--frames", type=int, help="how many to keep (default: the config's, or 40)")
    add("--budget-mb", type=between(0), help="of disk (default: the config's, or 1000)")


def run(args: Namespace) -> None:
    from rowsight.config_file import CaptureSettings
    from rowsight.settings import validate
    from rowsight.workflows.capture.recorded import capture
    from rowsight.workflows.jobs import load_config

    config = load_config(args.config, args.model)
    given = dict(config.capture or {}) | options.given(args, "frames", "budget_mb")
    done = capture(args.recording, config, validate(CaptureSettings, given, "options"), args.out)
    print(f"Looked at {done['seen']} frames; {args.out} holds {done['kept']}, {done['mb']:.0f} MB")
