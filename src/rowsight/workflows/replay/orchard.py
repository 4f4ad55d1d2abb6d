"""Drives the orchard pipeline from a recording."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.camera.decoding import BadImageError
from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.detector import Detector
from rowsight.orchard.intake import Intake
from rowsight.orchard.perception import OrchardPerception
from rowsight.orchard.tracker import Observation, Step, Tracker
from rowsight.recordings.photos import Photos, open_photos_or_bag
from rowsight.reports.orchard import OrchardRecord, record_orchard
from rowsight.streams import Recording


def replay_orchard(path: Path, config: OrchardConfig, out: Path) -> dict[str, Any]:
    """Replay a bag or a folder of photos into `out`, and return the summary."""
    recording, detector = open_photos_or_bag(path), config.load_detector()
    with record_orchard(out, detector.classes) as record:
        return record.finish(play(recording, config, detector, record))


def play(
    recording: Recording,
    config: OrchardConfig,
    detector: Detector,
    record: OrchardRecord,
    on_step: Callable[[Observation, Step], None] = lambda seen, step: None,
) -> dict[str, Any]:
    """Returns the facts that `OrchardRecord.finish` needs."""
    intake = Intake(config.camera, has_depth=not isinstance(recording, Photos))
    perception, tracker = OrchardPerception(config.camera, detector), Tracker(config.counting)
    events: Counter[str] = Counter()
    faults: dict[str, str] = {}
    received = recording.read(intake.inputs)
    for role, _, message in tqdm(received, "orchard", unit="message", leave=False, disable=None):
        started = time.perf_counter()
        if not (frame := intake.receive(role, message)):
            continue
        try:
            sighting = perception.observe(frame)
        except BadImageError as error:
            events["bad_image"] += 1
            faults["image"] = f"{config.camera.rgb.topic}: {error}"
            continue
        step = tracker.step(sighting.observation)
        record.latencies.add(1000 * (time.perf_counter() - started))
        record.add_frame(sighting, step)
        on_step(sighting.observation, step)
        events.update(lost=step.is_lost, restarts=step.restarted)
        faults["depth"] = sighting.depth_fault or intake.fault or faults.get("depth", "")
    record.add_fruit(tracker.reset())

    frames = intake.received["rgb"]
    if isinstance(recording, Photos):  # it names the file itself
        faults.pop("image", None)
    if events["lost"]:
        faults["lost"] = (
            f"{events['lost']} of {frames} frames do not overlap the one before, so the count is "
            "unsure there; for separate photos, use rowsight detect"
        )
    if events["restarts"]:
        faults["restarts"] = (
            f"the time jumped back or the image's size changed {events['restarts']} times; "
            "the count is the sum of the parts, so fruit in two parts counts twice"
        )
    return {
        "source": recording.name,
        "model": detector.name,
        "runtime": detector.runtime,
        "frames": frames,
        "skipped": +Counter(bad_image=events["bad_image"], no_depth=frames - intake.passed_on),
        "frames_lost": events["lost"],
        "warnings": [*recording.warnings, *filter(None, faults.values())],
    }
