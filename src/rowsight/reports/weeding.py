"""The files that describe a weeding run, written as it goes."""

import csv
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rowsight import messages
from rowsight.files import atomic, write_json
from rowsight.motion import SECOND, Pose
from rowsight.percentiles import Latencies
from rowsight.recordings.bags import check_replaceable, write_bag
from rowsight.recordings.images import encode_image
from rowsight.reports import gis
from rowsight.reports.field_map import COLOURS, FieldMap
from rowsight.reports.overlay import SMALL_WIDTH_PX, overlay
from rowsight.reports.pages import write_page
from rowsight.reports.samples import Samples
from rowsight.reports.text import run_facts
from rowsight.weeding import outputs
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.controller import Controller, Step
from rowsight.weeding.ground_map import Dose, GroundMap
from rowsight.weeding.perception import Sighting
from rowsight.weeding.schedule import Strike

FORMAT_VERSION = 1

_FILES = ("summary.json", "commands.csv", "strikes.csv", "plants.csv", "report.html", "output")
_PLANT_COLUMNS = ("id", "kind", "x_m", "y_m", "area_mm2", "confidence", "outcome")
_PAINT_EVERY_M = 0.1
_NAMESPACE = "/replay/weeding"  # not the node's, so that playing this bag opens no valve


class RunRecord:
    """Takes each step of a controller. Use `record_run` to get one."""

    def __init__(
        self,
        files: dict[str, Path],
        stack: ExitStack,
        config: WeedingConfig,
        controller: Controller,
    ) -> None:
        self._files, self._controller = files, controller
        self._frame_id = config.odometry.frame_id
        self._view_period_ns = SECOND / config.output.view_rate_hz
        self._commands, self._strikes, self._plants = (
            csv.writer(stack.enter_context(files[name].open("w", newline="", encoding="utf-8")))
            for name in ("commands.csv", "strikes.csv", "plants.csv")
        )
        self._commands.writerow(("nozzle", "open_ns", "close_ns"))
        self._strikes.writerow(Strike._fields)
        self._plants.writerow(_PLANT_COLUMNS)
        self._maps = gis.GisMaps(files["maps"], config.map.cell_mm) if config.gnss else None
        self._write = stack.enter_context(write_bag(files["output"], compress=True))

        self._kinds = dict.fromkeys(("crop", "weed", "uncertain"), 0)
        self._outcomes: Counter[str] = Counter(sprayed=0)
        self._states: Counter[str] = Counter()
        self._faults: Counter[str] = Counter()
        self._fault = ""
        self._pulses = self._struck = self._viewed_ns = self._written_ns = 0
        self.samples = Samples()
        self._field: FieldMap | None = None
        self._painted: tuple[GroundMap, Pose] | None = None
        self.on_step: Callable[[Step], None] = lambda step: None

    def add_step(self, step: Step) -> None:
        self._pulses += len(step.pulses)
        self._commands.writerows(step.pulses)
        self._struck += len(step.strikes)
        self._strikes.writerows((*s[:2], round(s.x_m, 4), round(s.y_m, 4)) for s in step.strikes)
        self._states[step.schedule.state] += 1
        earlier, self._fault = self._fault, self._controller.interlock.fault
        if self._fault not in ("", earlier):
            self._faults[self._fault] += 1
        for plant in step.retired:
            self._kinds[plant.kind] += 1
            if plant.kind == "weed":
                self._outcomes[plant.outcome] += 1
            numbers = (plant.x_m, 4), (plant.y_m, 4), (plant.area_mm2, 1), (plant.confidence, 3)
            self._plants.writerow(
                (plant.id, plant.kind, *(round(*n) for n in numbers), plant.outcome)
            )
        self._written_ns = max(self._written_ns, step.schedule.stamp_ns)
        self._write(f"{_NAMESPACE}/commands", self._written_ns, outputs.commands(step.schedule))
        if step.schedule.strikes:
            self._write(f"{_NAMESPACE}/strikes", self._written_ns, outputs.strikes(step.schedule))
        self._paint()
        if self._field:
            for dose, outlines in ((Dose.SPRAYED, step.patches), (Dose.STRUCK, step.spots)):
                for corners in outlines:
                    self._field.treat(corners, dose)
        if self._maps:
            self._maps.add(step)
        self.on_step(step)

    def add_frame(self, stamp_ns: int, sighting: Sighting | None) -> None:
        """Call after the step that took the frame."""
        if sighting:
            self.samples.offer(
                lambda: overlay(sighting.rgb, sighting.segmentation.mask, SMALL_WIDTH_PX)
            )
        if abs(stamp_ns - self._viewed_ns) < self._view_period_ns:
            return
        self._viewed_ns, views = stamp_ns, {}
        if sighting:
            views["mask"] = messages.image(sighting.segmentation.mask, stamp_ns)
        if ground := self._controller.ground:
            mapped = self._controller.tracker.plants.values()
            views["plants"] = outputs.plants(mapped, stamp_ns, self._frame_id)
            views["weed_map"] = outputs.weed_map(ground, stamp_ns, self._frame_id)
        for name, message in views.items():
            self._write(f"{_NAMESPACE}/{name}", self._written_ns, message)

    def finish(self, facts: dict[str, Any], latencies: Latencies | None) -> dict[str, Any]:
        """Write the summary and the report. `facts` has what only the driver knows."""
        controller = self._controller
        self.add_step(controller.finish())
        warnings = facts["warnings"] + [
            f"disarmed because {fault}" + f" ({count} times)" * (count > 1)
            for fault, count in self._faults.items()
        ]
        if self._maps and not self._maps.was_placed:
            warnings.append(
                "the maps are empty: they need GNSS fixes along half a metre of driving"
            )
        treatment = controller.treatment
        blanket_m = treatment.worked_m * len(controller.boom.nozzles)
        saved = max(1 - treatment.sprayed_m / blanket_m, 0) if blanket_m else None
        summary = {"format_version": FORMAT_VERSION} | facts
        summary |= {
            "mapped": controller.frames["mapped"],
            "skipped": {"no_pose": controller.frames["no_pose"]} | facts["skipped"],
            "plants": self._kinds,
            "weeds": dict(self._outcomes),
            "pulses": self._pulses,
            "strikes": self._struck,
            "distance_m": round(treatment.driven_m, 3),
            "herbicide_saved": None if saved is None else round(saved, 4),
            "schedules": dict(self._states),
            "latency_ms": latencies.summary() if latencies else None,
            "warnings": warnings,
        }
        write_json(self._files["summary.json"], summary)
        self._write_page(summary, latencies)
        return summary

    def _paint(self) -> None:
        """Copy the map every little way, and once more when the controller lets go of it."""
        ground, pose = self._controller.ground, self._controller.poses.latest
        if self._painted and self._field:
            painted, there = self._painted
            if painted is not ground:
                self._field.paint(painted)
                self._painted = None
            elif pose and math.hypot(pose.x - there.x, pose.y - there.y) < _PAINT_EVERY_M:
                return
        if ground and pose:
            self._field = self._field or FieldMap(pose, ground.cell_m)
            self._field.paint(ground)
            self._painted = ground, pose

    def _write_page(self, summary: dict[str, Any], latencies: Latencies | None) -> None:
        strips = self._field.strips() if self._field else []
        write_page(
            self._files["report.html"],
            "weeding.html",
            summary=summary,
            facts=run_facts(summary),
            colours=COLOURS,
            shows_wetted_crops=self._field and self._field.shows_wetted_crops,
            strips=[encode_image(strip, ".png") for strip in strips],
            strip_m=strips[0].shape[1] * self._field.pixel_m if self._field and strips else 0,
            samples=self.samples.jpegs(),
            histogram=latencies.histogram(60) if latencies and summary["latency_ms"] else None,
        )


@contextmanager
def record_run(out: Path, config: WeedingConfig, controller: Controller) -> Iterator[RunRecord]:
    """The files appear in `out` only if the run ends well."""
    check_replaceable(out / "output")
    names = [*_FILES, "maps"] if config.gnss else _FILES
    if config.gnss:
        gis.check_replaceable(out / "maps")
    with ExitStack() as stack:
        files = {name: stack.enter_context(atomic(out / name)) for name in names}
        yield RunRecord(files, stack, config, controller)
