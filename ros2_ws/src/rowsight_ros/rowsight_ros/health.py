"""Succeeds if each of a machine's nodes reports, and none reports an error."""

import argparse
import os
import posixpath
import sys
import time
from contextlib import ExitStack
from typing import Any

from rowsight.cli import options, reporting_errors
from rowsight.errors import RowsightError
from rowsight.workflows.jobs import load_config
from rowsight_ros import diagnostics, topics
from rowsight_ros.executor import standalone
from rowsight_ros.isolation import transport
from rowsight_ros.machine import nodes_of

_PATIENCE_S = 5


def check(names: list[str]) -> None:
    heard: dict[str, Any] = {}

    def hear(array: Any) -> None:
        heard.update((status.name, status) for status in array.status if status.name in names)

    with standalone(f"health_{os.getpid()}") as node, ExitStack() as listening:
        topics.subscribe(node, listening, topics.DIAGNOSTICS, hear)
        end = time.monotonic() + _PATIENCE_S
        while len(heard) < len(names) and time.monotonic() < end:
            node.executor.spin_once(timeout_sec=0.1)
    for name in names:
        print(f"{name}: {heard[name].message if name in heard else 'silent'}")
    if unwell := [n for n in names if n not in heard or ord(heard[n].level) >= diagnostics.ERROR]:
        raise RowsightError(f"not working: {', '.join(unwell)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    options.add_config(parser)
    parser.add_argument("--namespace", default="")
    args = parser.parse_args()
    os.environ.update(transport("control"))  # on shared memory, it could hold up a node

    def run() -> None:
        nodes = nodes_of(load_config(args.config))
        check([posixpath.join("/", args.namespace, name) for name in nodes if name])

    return reporting_errors(run)


if __name__ == "__main__":
    sys.exit(main())
