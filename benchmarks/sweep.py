"""Times every feature through each interface, on small and large inputs: `make sweep`."""

import argparse
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from rowsight.workflows.benchmark import machine

PARTS = ("calls", "commands", "replays", "live")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)} (default: all)")
    print(machine())
    for part in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            rows: Iterator[list[str]] = import_module(f"sweep_{part}").table(Path(scratch))
            heading = next(rows)
            print(f"\n| {' | '.join(heading)} |\n|{' --- |' * len(heading)}")
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
