"""A controller's events as JSON lines, from which its schedules can be made again exactly."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np

from rowsight.errors import RowsightError
from rowsight.motion import Now
from rowsight.weeding.events import Event, Observation

SUFFIX = ".jsonl"
FORMAT_VERSION = 3
_HEADERS = [
    json.dumps({"format": "rowsight-events", "format_version": version}) + "\n"
    for version in range(1, FORMAT_VERSION + 1)
]
HEADER = _HEADERS[-1]

_KINDS = {kind.__name__: kind for kind in get_args(Event)}


def encode(event: Event, now: Now) -> str:
    fields = dict(vars(event))
    if isinstance(event, Observation):
        packed = b64encode(zlib.compress(event.layers.tobytes(), 1)).decode()
        fields["layers"] = {"shape": event.layers.shape, "zlib": packed}
    return json.dumps({"now": now, "event": type(event).__name__, **fields}) + "\n"


class EventLog:
    """Reads a log. One that a power cut has ended gives the events before the damage."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[tuple[Event, Now]]:
        with self._path.open(encoding="utf-8", errors="replace") as file:
            if file.readline(len(HEADER)) not in _HEADERS:
                raise RowsightError(f"{self._path}: not an event log, or from a newer Rowsight")
            for number, line in enumerate(file, 2):
                try:
                    entry = _decode(line)
                except (ValueError, KeyError, TypeError, AttributeError, zlib.error):
                    self.warnings.append(f"{self._path.name} is truncated at line {number}")
                    return
                yield entry


def _decode(line: str) -> tuple[Event, Now]:
    fields = json.loads(line)
    now, kind = Now(*fields.pop("now")), _KINDS[fields.pop("event")]
    if layers := fields.get("layers"):
        pixels = np.frombuffer(zlib.decompress(b64decode(layers["zlib"])), np.uint8)
        fields["layers"] = pixels.reshape(layers["shape"])
    return kind(**fields), now
