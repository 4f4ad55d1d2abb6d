"""The Python calls, from an image in memory to its result."""

import itertools
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import scenes

from rowsight import Detector, Segmenter, TrayGrader
from rowsight.workflows.benchmark import TRAY, call_times

_SIZES = (scenes.VGA, scenes.USUAL, scenes.LARGE)


def table(scratch: Path) -> Iterator[list[str]]:
    yield ["ms a call", *(f"{width}x{height}" for width, height in _SIZES)]
    segmenter, grader, detector = Segmenter.load("sugar-beet"), TrayGrader.load(), Detector.load()
    for cover in ("bare soil", "full canopy"):
        pairs = (scenes.field_frame(scratch, size, cover)[:2] for size in _SIZES)
        calls = (partial(lambda pair: segmenter.segment(*pair).mask, pair) for pair in pairs)
        yield [f"`segment`, {cover}", *map(_median, calls)]
    for day in (12, 28):
        grades = (partial(grader.grade, scenes.tray(size, day), TRAY) for size in _SIZES)
        yield [f"`grade`, day {day}", *map(_median, grades)]
    yield ["`detect`", *(_median(partial(detector.detect, scenes.tree(size))) for size in _SIZES)]


def _median(call: Callable[[], object]) -> str:
    return f"{statistics.median(itertools.islice(call_times(call, [[]]), 15)):.1f}"
