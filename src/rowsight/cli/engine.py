"""Build a model's TensorRT engine now, so that no node has to wait for it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from rowsight.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "model", metavar="MODEL", nargs="?", help="a shipped model, a model file or a YOLO export"
    )
    source.add_argument(
        "--config", metavar="FILE", type=Path, help="a machine's config: its model and precision"
    )
    options.add_precision(parser)


def run(args: Namespace) -> None:
    from rowsight.workflows.jobs import load_config, load_model

    model, settings = args.model, {"runtime": "tensorrt"}
    if args.config:
        config = load_config(args.config)
        model = config.model
        settings |= config.inference.model_dump(exclude_defaults=True)
    loaded = load_model(model, **settings | options.runtime_settings(args))
    print(f"{loaded.name} is ready, on {loaded.runtime}")
