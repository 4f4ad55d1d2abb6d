"""The files that describe a run of trays, written as it goes."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rowsight.errors import RowsightError
from rowsight.files import atomic, write_json
from rowsight.percentiles import Latencies
from rowsight.recordings.images import encode_image
from rowsight.reports import tray_log, tray_picture
from rowsight.reports.pages import write_page
from rowsight.reports.text import tally
from rowsight.reports.tray_text import run_facts, score_rows
from rowsight.trays.grades import GRADE_NAMES
from rowsight.trays.hands import Cell
from rowsight.trays.perception import Sighting
from rowsight.trays.tray import Tray

FORMAT_VERSION = 1

_FILES = ("summary.json", "commands.csv", tray_log.NAME, "report.html")
_COMMAND_COLUMNS = (
    "tray_id",
    "stroke",
    "feed_row",
    "shift",
    "hand",
    "row",
    "column",
    "grade",
    "command",
)
_PHOTOS = 200  # later trays are drawn as label images, of under 1 kB


class _Card(NamedTuple):
    title: str
    text: str
    is_refused: bool
    picture: bytes | None
    kind: str


class TrayRecord:
    """Takes each photo and each tray that leaves the queue. Use `record_trays` to get one."""

    def __init__(self, files: dict[str, Path], stack: ExitStack) -> None:
        self._files = files
        self._commands, self._log = (
            csv.writer(stack.enter_context(files[name].open("w", newline="", encoding="utf-8")))
            for name in ("commands.csv", tray_log.NAME)
        )
        self._commands.writerow(_COMMAND_COLUMNS)
        self._log.writerow(tray_log.COLUMNS)
        self._cards: list[_Card] = []
        self._totals: Counter[str] = Counter()
        self._cells, self._refused = Counter(dict.fromkeys(GRADE_NAMES, 0)), Counter[str]()
        self.latencies = Latencies("from photo to plan on this computer")

    def add_photo(self, sighting: Sighting, note: str = "", wrong: Sequence[Cell] = ()) -> None:
        graded, _, rgb, grading = sighting
        picture, kind, text = None, "jpeg", graded.text
        if rgb is not None and len(self._cards) < _PHOTOS:
            picture = encode_image(
                tray_picture.draw(rgb, grading, wrong, tray_picture.SMALL_SIDE_PX), ".jpg"
            )
        elif grading:
            picture, kind = encode_image(grading.label_image, ".png"), "png"
        if grading:
            counts = Counter(name for row in grading.cells for name in row)
            text = tally({name: counts[name] for name in GRADE_NAMES})
        title = f"Tray {graded.tray_id}" + f", photo {graded.photo}" * (graded.photo > 0)
        self._cards.append(_Card(f"{title} {note}", text, not grading, picture, kind))

    def add_tray(self, tray: Tray) -> None:
        self._log.writerow(tray_log.row(tray))
        self._cells.update(tray.counts)
        self._refused.update([tray.cause] if tray.cause else [])
        self._totals.update(trays=1, strokes=len(tray.confirmed), picks=len(tray.picked))
        for stroke in tray.strokes:
            for hand, cell in enumerate(stroke.cells):
                where = (
                    (cell[0] + 1, cell[1] + 1, GRADE_NAMES[tray.grades[cell[0]][cell[1]]])
                    if cell
                    else [""] * 3
                )
                command = "pick" if stroke.picks >> hand & 1 else "skip"
                self._commands.writerow((tray.tray_id, *stroke[:3], hand + 1, *where, command))

    def finish(self, facts: dict[str, Any]) -> dict[str, Any]:
        """Write the summary and the report, and return the summary."""
        totals = {name: self._totals[name] for name in ("trays", "strokes", "picks")}
        summary = {"format_version": FORMAT_VERSION, "job": "trays"} | facts | totals
        summary |= {
            "cells": self._cells,
            "refused": self._refused,
            "latency_ms": self.latencies.summary(),
        }
        write_json(self._files["summary.json"], summary)
        compared = facts.get("simulated", {}).get("models", {})
        write_page(
            self._files["report.html"],
            "trays.html",
            summary=summary,
            facts=run_facts(summary),
            scores={name: score_rows(scores) for name, scores in compared.items()},
            colours=tray_picture.COLOURS,
            cards=self._cards,
        )
        return summary


@contextmanager
def record_trays(out: Path, records_folder: Path) -> Iterator[TrayRecord]:
    """The files appear in `out` only if the run ends well."""
    if out.resolve() == records_folder.resolve():
        raise RowsightError(f"{out}: holds the node's own log of trays; use another --out")
    with ExitStack() as stack:
        yield TrayRecord({name: stack.enter_context(atomic(out / name)) for name in _FILES}, stack)
