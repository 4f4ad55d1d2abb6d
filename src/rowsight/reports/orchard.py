"""The files that describe a drive along a row, written as it goes."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from rowsight.files import atomic, write_json
from rowsight.orchard.outputs import reported
from rowsight.orchard.perception import Sighting
from rowsight.orchard.tracker import Step
from rowsight.orchard.tracks import diameters_of
from rowsight.percentiles import Latencies, Percentiles
from rowsight.reports import box_picture
from rowsight.reports.box_text import run_facts
from rowsight.reports.pages import write_page
from rowsight.reports.samples import Samples

FORMAT_VERSION = 1

_FILES = ("summary.json", "commands.csv", "report.html")
_COLUMNS = "id class stamp_ns score x1 y1 x2 y2 x_m y_m z_m diameter_mm"
_BARS = 40


class OrchardRecord:
    """Use `record_orchard` to get one."""

    def __init__(self, files: dict[str, Path], table: TextIO, classes: Sequence[str]) -> None:
        self._files, self._classes, self._table = files, classes, csv.writer(table)
        self._table.writerow(_COLUMNS.split())
        self._samples, self._diameters_mm = Samples(), Percentiles()
        self._counts: Counter[str] = Counter()
        self._newest_ids = [0]
        self.latencies = Latencies("from frame to tracks on this computer")

    def add_frame(self, sighting: Sighting, step: Step) -> None:
        shown = reported(seen := sighting.observation, step)
        xyxy, ids = seen.found.boxes[shown], step.ids[shown]
        self._samples.offer(lambda: box_picture.draw_tracks(sighting.rgb, xyxy, ids))
        self._newest_ids.append(int(ids.max(initial=self._newest_ids[-1])))
        self.add_fruit(step.finished)

    def add_fruit(self, tracks: np.ndarray) -> None:
        tracks = tracks[np.argsort(tracks["id"])]
        for track, diameter_mm in zip(tracks, 1000 * diameters_of(tracks), strict=True):
            self._counts[name := self._classes[track["class_id"]]] += 1
            metric = [*track["position_m"].round(3), round(diameter_mm, 1)]
            self._table.writerow(
                [track["id"], _as_text(name), track["stamp_ns"], round(track["score"], 3)]
                + track["box"].round(1).tolist()
                + ["" if np.isnan(value) else value for value in metric]
            )
            if not np.isnan(diameter_mm):
                self._diameters_mm.add(diameter_mm)

    def finish(self, facts: dict[str, Any]) -> dict[str, Any]:
        """Write the summary and the report, and return the summary."""
        sizes = self._diameters_mm.summary()
        summary = {"format_version": FORMAT_VERSION, "job": "orchard"} | facts
        summary |= {
            "count": self._counts.total(),
            "count_by_class": self._counts,
            "median_diameter_mm": sizes and round(sizes["median"], 1),
            "latency_ms": self.latencies.summary(),
        }
        write_json(self._files["summary.json"], summary)
        frames = len(self._newest_ids) - 1
        edges = np.linspace(0, frames, min(_BARS, frames) + 1).round().astype(int)
        write_page(
            self._files["report.html"],
            "orchard.html",
            summary=summary,
            facts=run_facts(summary),
            samples=self._samples.jpegs(),
            newly_counted=np.diff(np.take(self._newest_ids, edges)).tolist(),
            diameters=sizes and self._diameters_mm.histogram(_BARS),
        )
        return summary


@contextmanager
def record_orchard(out: Path, classes: Sequence[str]) -> Iterator[OrchardRecord]:
    """The files appear in `out` only if the run ends well."""
    with ExitStack() as stack:
        files = {name: stack.enter_context(atomic(out / name)) for name in _FILES}
        with files["commands.csv"].open("w", newline="", encoding="utf-8") as table:
            yield OrchardRecord(files, table, classes)


def _as_text(name: str) -> str:
    """A spreadsheet would run a class named like a formula."""
    return "'" * name.lstrip().startswith(("=", "+", "-", "@")) + name
