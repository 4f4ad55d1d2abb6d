"""A GeoJSON file that grows, and is whole after every addition."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rowsight.files import write_bytes

_HEAD = b'{"type": "FeatureCollection", "format_version": 1, "features": [\n'
_FOOT = b"]}\n"


class GrowingGeoJson:
    """One feature to a line. New ones overwrite the closing brackets, and bring their own."""

    def __init__(self, path: Path) -> None:
        self._path, self.count = path, 0
        write_bytes(path, _HEAD + _FOOT)

    def extend(self, features: Iterable[tuple[dict[str, Any], dict[str, Any]]]) -> None:
        """Each is a geometry and its properties."""
        lines = [
            json.dumps({"type": "Feature", "geometry": geometry, "properties": properties}) + "\n"
            for geometry, properties in features
        ]
        if not lines:
            return
        try:
            with self._path.open("r+b") as file:
                file.seek(-len(_FOOT), os.SEEK_END)
                file.write(("," * bool(self.count) + ",".join(lines)).encode() + _FOOT)
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            mend(self._path)
            raise
        self.count += len(lines)


def mend(path: Path) -> None:
    """End a file that a power cut or a full disk has torn after its last whole feature."""
    with path.open("r+b") as file:
        if file.readline(len(_HEAD)) != _HEAD:
            return
        file.seek(-len(_FOOT), os.SEEK_END)
        if file.read() == _FOOT:
            return
        ends = [file.seek(len(_HEAD))] * 2
        for line in file:
            if not line.endswith(b"}}\n") or b"\0" in line:
                break
            ends = [ends[1], ends[1] + len(line)]
        # Never longer than it was, since the disk may be full.
        end = ends[ends[1] + len(_FOOT) <= file.seek(0, os.SEEK_END)]
        file.seek(end)
        file.write(_FOOT)
        file.truncate()
