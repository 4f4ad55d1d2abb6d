"""Whole commands on files, with their start-up: one image, then 20, then ten times as many."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import scenes
from processes import rowsight

from rowsight.recordings.images import write_image

_COLUMNS = ((scenes.VGA, 1), (scenes.LARGE, 1), (scenes.USUAL, 20), (scenes.USUAL, 200))
_DIFFERENT = 4


def table(scratch: Path) -> Iterator[list[str]]:
    yield ["command", *(f"{count} of {width}x{height}" for (width, height), count in _COLUMNS)]
    yield ["`--help`", f"{min(_help_seconds() for _ in range(5)):.2f} s", "", "", ""]
    rows = defaultdict(list)
    for number, (size, count) in enumerate(_COLUMNS):
        for name, arguments in _commands(
            _folders(scratch / str(number), size, count), size
        ).items():
            rows[name].append(str(rowsight(*arguments)))
    yield from ([name, *costs] for name, costs in rows.items())


def _help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("rowsight"), "--help"], capture_output=True)
    return time.perf_counter() - started


def _commands(folder: Path, size: scenes.Size) -> dict[str, list[object]]:
    field, trays, trees, drawn = (folder / name for name in ("field", "trays", "trees", "drawn"))
    scaled = [field, "--px-per-mm", 2.5 * size[0] / scenes.USUAL[0]]
    return {
        "`segment`": ["segment", *scaled, "--model", "sugar-beet", "--out", folder / "masks"],
        "`grade`": ["grade", trays, "--tray", "12x6"],
        "`detect`": ["detect", trees],
        "`prelabel`": ["prelabel", *scaled, "--model", "sugar-beet", "--out", drawn],
        "`import-labels`": ["import-labels", drawn, "--unchecked", "--out", folder / "data"],
        "`check`": ["check", field],
        "`evaluate`": ["evaluate", "sugar-beet", *scaled],
        "`compare`": ["compare", "vegetation", "sugar-beet", *scaled, "--out", folder / "report"],
    }


def _folders(folder: Path, size: scenes.Size, count: int) -> Path:
    """Field frames are PNG files, and photos JPEG. All but a few are links."""
    for number in range(count):
        images = dict.fromkeys(("field/rgb", "field/nir", "field/labels"), "png")
        images |= {"trays": "jpg", "trees": "jpg"}
        if number < _DIFFERENT:
            frame = scenes.field_frame(folder, size, "a usual field", 0.4 * number)
            pixels = [*frame, scenes.tray(size, 14 + 4 * number), scenes.tree(size)]
            for (name, suffix), image in zip(images.items(), pixels, strict=True):
                write_image(folder / name / f"{number}.{suffix}", image)
            continue
        for name, suffix in images.items():
            (folder / name / f"{number}.{suffix}").symlink_to(f"{number % _DIFFERENT}.{suffix}")
    return folder
