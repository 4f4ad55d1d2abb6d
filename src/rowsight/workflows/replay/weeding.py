"""Replay: drives the weeding pipeline from a recording, in the recording's own time."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.errors import RowsightError
from rowsight.motion import MILLISECOND, SECOND, Now, Pose
from rowsight.percentiles import Latencies
from rowsight.recordings.bonirob import open_recording
from rowsight.reports.weeding import RunRecord, record_run
from rowsight.streams import Recording
from rowsight.weeding import event_log
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.controller import REORDERING_NS, Controller
from rowsight.weeding.events import TICK_NS, Arm, Event, Observation, Tick
from rowsight.weeding.intake import FramePair, Intake, Taken
from rowsight.weeding.perception import FrameError, Perception
from rowsight.weeding.reordering import in_due_order
from rowsight.weeding.segmenter import Segmenter


def replay(path: Path, config: WeedingConfig, out: Path, *, rearm: bool = False) -> dict[str, Any]:
    """Replay a bag, a BoniRob folder or an event log into `out`, and return the summary."""
    if not path.exists():
        raise RowsightError(f"{path}: no such file or folder")
    if path.resolve().is_relative_to((out / "output").resolve()):
        raise RowsightError(f"{path}: the output bag would replace it; use another --out")
    if path.suffix == event_log.SUFFIX:
        with record_run(out, config, controller := Controller(config)) as record:
            return record.finish(replay_events(path, config, controller, record), None)
    recording = open_recording(path)
    player = Player(config, config.load_segmenter(), rearm=rearm)
    with record_run(out, config, player.controller) as record:
        return record.finish(player.play(recording, record), player.latencies)


def replay_events(
    path: Path,
    config: WeedingConfig,
    controller: Controller,
    record: RunRecord,
    end_ns: float = math.inf,
) -> dict[str, Any]:
    """Step a controller through a node's log. Returns the facts that `RunRecord.finish` needs.

    Ticks after `end_ns` are left out, lest sensors that were switched off then show as a fault.
    """
    log = event_log.EventLog(path)
    for event, now in tqdm(log, "replaying", unit="event", leave=False, disable=None):
        if now.ros_ns <= end_ns or not isinstance(event, Tick):
            record.add_step(controller.step(event, now))
        if isinstance(event, Observation):
            record.add_frame(event.stamp_ns, None)
    return {
        "source": path.name,
        "crop": config.crop,
        "model": Path(config.model).stem,
        "runtime": "logged observations",
        "frames": controller.frames.total(),
        "skipped": {},
        "warnings": log.warnings,
    }


class Player:
    """Plays every pair. Its clock is the odometry's stamps.

    It arms at the first mapped frame and, with `rearm`, at the first one after each fault.
    """

    def __init__(self, config: WeedingConfig, segmenter: Segmenter, *, rearm: bool = False) -> None:
        self._config, self._segmenter = config, segmenter
        self._rearm, self._may_arm = rearm, True
        self._intake = Intake(config, use_nir=config.uses_nir(self._segmenter))
        self._perception = Perception(config, self._segmenter)
        self._latency_ns = round(config.replay.latency_ms * MILLISECOND)
        self.controller = Controller(config)
        self.latencies = Latencies("from frame pair to commands on this computer")
        self._unusable: Counter[str] = Counter()
        self._problems: dict[str, str] = {}
        self._now_ns = 0

    def play(self, recording: Recording, record: RunRecord) -> dict[str, Any]:
        """Returns the facts that `RunRecord.finish` needs."""
        self._record, intake = record, self._intake
        for due_ns, received in in_due_order(self._arrivals(recording), self._latency_ns):
            if isinstance(received, FramePair):  # one on another clock must not move this clock
                is_near = not self._now_ns or due_ns - self._now_ns < SECOND
                self._observe(received, due_ns if is_near else self._now_ns)
                continue
            if isinstance(received, Pose) and due_ns < self._now_ns - REORDERING_NS:
                self._now_ns = due_ns
            self._step(received, due_ns)
        intake.give_up_waiting()
        return {
            "source": recording.name,
            "crop": self._config.crop,
            "model": self._segmenter.name,
            "runtime": self._segmenter.runtime,
            "frames": intake.received["rgb"],
            "skipped": intake.skipped | self._unusable,
            "warnings": recording.warnings + self._warnings(),
        }

    def _arrivals(self, recording: Recording) -> Iterator[tuple[int, Taken]]:
        with tqdm(desc="weeding", unit="frame", leave=False, disable=None) as progress:
            for role, arrival_ns, message in recording.read(self._intake.inputs):
                if received := self._intake.receive(role, message, arrival_ns):
                    yield arrival_ns, received
                if fault := self._intake.faults.get(role):
                    self._problems[role] = fault
                progress.total = recording.frames
                progress.update(role == "rgb")

    def _observe(self, pair: FramePair, now_ns: int) -> None:
        started = time.perf_counter()
        try:
            sighting = self._perception.observe(pair, self._intake.geometry)
        except FrameError as error:
            self._unusable[error.cause] += 1
            self._problems.setdefault(error.cause, str(error))
            return
        seconds = time.perf_counter() - started + self._step(sighting.observation, now_ns)
        if self.controller.frames.total() > 1:  # the first frame also compiles the network
            self.latencies.add(1000 * seconds)
        self._record.add_frame(pair.stamp_ns, sighting)
        interlock = self.controller.interlock
        is_mapped = interlock.camera.stamp_ns == pair.stamp_ns
        if is_mapped and self._may_arm and not (interlock.armed or interlock.stop_is_pressed):
            self._may_arm = self._rearm
            self._take(Arm(True), self._now_ns)

    def _step(self, event: Event, now_ns: int) -> float:
        """Step up to an event and through it, and return the seconds that the event took."""
        now_ns = max(now_ns, self._now_ns)
        for tick_ns in range(self._now_ns + TICK_NS, min(now_ns, self._now_ns + SECOND), TICK_NS):
            self._take(Tick(), tick_ns)
        return self._take(event, now_ns)

    def _take(self, event: Event, now_ns: int) -> float:
        started, self._now_ns = time.perf_counter(), now_ns
        step = self.controller.step(event, Now(now_ns, now_ns))
        seconds = time.perf_counter() - started
        self._record.add_step(step)
        return seconds

    def _warnings(self) -> list[str]:
        intake, problems = self._intake, dict(self._problems)
        if self.controller.frames["mapped"] * 2 > intake.received["rgb"]:
            # Clocks that differ only from the recorder's did no harm.
            problems = {key: text for key, text in problems.items() if "another clock" not in text}
        if intake.unpaired:
            problems["unpaired"] = intake.unpaired_fault
        for role, wanted in intake.inputs.items():
            if wanted.required and not intake.received[role]:
                problems[role] = f"{wanted.topic}: no messages"
        return list(problems.values())
