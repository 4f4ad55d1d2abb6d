"""The `rowsight` command. Each command's module imports what it needs only when it runs."""

import argparse
import logging
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from rowsight.errors import RowsightError

COMMANDS = (
    *("demo", "segment", "grade", "detect", "replay", "simulate"),
    *("calibrate", "doctor", "pulse"),
    *("capture", "prelabel", "import-labels", "check", "train", "evaluate", "compare", "swap"),
    *("synthesize", "annotate", "experiment"),
    *("engine", "verify", "benchmark"),
)


class _Version(argparse.Action):
    """Looking it up takes as long as the rest of `--help`, so it waits until it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(import_module("importlib.metadata").version("rowsight"))
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("rowsight", description="Perception for farm robots.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"rowsight.cli.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    import_module("rowsight.memory").keep_freed_memory()
    return reporting_errors(lambda: args.run(args))


def reporting_errors(command: Callable[[], None]) -> int:
    """Run a command, and return its exit status. Bad input gives one message."""
    logging.basicConfig(format="rowsight: warning: %(message)s")
    try:
        command()
    except (RowsightError, OSError) as error:
        print(f"rowsight: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("rowsight: interrupted", file=sys.stderr)
        return 130
    return 0
