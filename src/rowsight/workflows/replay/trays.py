"""Drives the tray pipeline from a recording, with hands that make every stroke at once."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight import messages
from rowsight.motion import MILLISECOND, SECOND, Now
from rowsight.recordings.photos import open_photos_or_bag
from rowsight.reports.trays import TrayRecord, record_trays
from rowsight.streams import Graph
from rowsight.trays.config import TrayConfig
from rowsight.trays.controller import Step, TrayController
from rowsight.trays.events import Command, Event, Frame, Outcome, Request, Tick
from rowsight.trays.perception import TRIGGER_TYPE, Sighting, TrayPerception
from rowsight.trays.tray import Tray


def replay_trays(path: Path, config: TrayConfig, out: Path) -> dict[str, Any]:
    """Replay a bag or a folder of photos into `out`, and return the summary."""
    recording = open_photos_or_bag(path)
    with record_trays(out, config.records_folder) as record:

        def add_photo(sighting: Sighting) -> None:
            record.add_photo(sighting, getattr(recording, "current_name", ""))

        return record.finish(TrayPlayer(config, add_photo, record).play(recording))


class TrayPlayer:
    """A tray is picked when the next is triggered. With no trigger topic, each frame is a tray."""

    def __init__(
        self,
        config: TrayConfig,
        on_photo: Callable[[Sighting], None],
        record: TrayRecord | None = None,
    ) -> None:
        self._record, self._on_photo = record, on_photo
        self.perception = TrayPerception(config, config.load_grader())
        self.perception.warm_up()
        self._controller = TrayController(config)
        self._settle_ns = round(config.camera.settle_ms * MILLISECOND)
        self._taken_topic = config.taken_topic.lstrip("/")
        self._now_ns = self._frames = 0
        self._skipped: Counter[str] = Counter()
        self._warnings: list[str] = []

    def play(self, recording: Graph) -> dict[str, Any]:
        """Returns the facts that `TrayRecord.finish` needs."""
        self._step(Request(Command.ARM))
        received = recording.read(self.perception.inputs)
        for role, self._now_ns, message in tqdm(
            received, "trays", unit="message", leave=False, disable=None
        ):
            topics = {
                name.lstrip("/") for name, kind in recording.types.items() if kind == TRIGGER_TYPE
            }
            if role == "taken":  # stamped by the clock that the node compared frames with
                self._now_ns = messages.stamp_ns(message)
            if role == "taken" or (role == "trigger" and self._taken_topic not in topics):
                self._trigger(message.tray_id, message.photo)
            if role != "rgb":
                continue
            self._frames += 1
            stamp_ns = messages.stamp_ns(message)
            if not topics and recording.frames is not None:  # else its topics are not yet known
                self._trigger(self._frames, 0)
                stamp_ns = self._now_ns = self._now_ns + self._settle_ns
            self._look(message, stamp_ns)
        self._now_ns += 60 * SECOND
        self._step(Tick())
        self._pick(self._controller.queue)
        if not self._controller.trays:
            self._warnings.append(f"no trigger came on {self._taken_topic.removesuffix('/taken')}")
        grader = self.perception.grader
        return {
            "source": recording.name,
            "model": grader.name,
            "runtime": grader.runtime,
            "frames": self._frames,
            "skipped": self._skipped,
            "warnings": recording.warnings + self._warnings,
        }

    def _trigger(self, tray_id: int, photo: int) -> None:
        if self._step(Request(Command.PHOTOGRAPH, tray_id, photo)).changed:
            self._pick([tray for tray in self._controller.queue if tray.tray_id != tray_id])

    def _look(self, message: Any, stamp_ns: int) -> None:
        started = time.perf_counter()
        if not (tray := self._step(Frame(stamp_ns)).shot):
            self._skipped["not_triggered"] += 1
            return
        sighting = self.perception.observe(message, tray.tray_id, tray.photo)
        self._step(sighting.graded)
        if not sighting.grading:
            self._skipped[sighting.graded.cause] += 1
        elif self._record:
            self._record.latencies.add(1000 * (time.perf_counter() - started))
        self._on_photo(sighting)

    def _pick(self, trays: list[Tray]) -> None:
        for tray in trays:
            if tray.cause == "no_frame" and len(self._warnings) < 10:
                self._warnings.append(f"tray {tray.tray_id}: {tray.text}")
            for stroke in tray.strokes:
                answer = self._step(Request(Command.STROKE, tray.tray_id, stroke.number)).answer
                assert answer and answer.outcome == Outcome.PICK
                self._step(Request(Command.ACKNOWLEDGE, tray.tray_id, stroke.number, answer.picks))
            self._step(Request(Command.CANCEL, tray.tray_id))
            if self._record:
                self._record.add_tray(tray)

    def _step(self, event: Event) -> Step:
        return self._controller.step(event, Now(self._now_ns, self._now_ns))
