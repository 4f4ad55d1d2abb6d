"""`rowsight capture`: the frames of a recording that are most worth labelling."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.camera.decoding import BadImageError
from rowsight.config_file import CaptureSettings, MachineConfig
from rowsight.errors import RowsightError
from rowsight.inference.model_file import model_id
from rowsight.messages import stamp_ns
from rowsight.motion import SECOND, Pose, PoseHistory
from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.intake import Frame
from rowsight.orchard.intake import Intake as OrchardIntake
from rowsight.orchard.perception import OrchardPerception
from rowsight.recordings.bonirob import open_recording
from rowsight.recordings.photos import open_photos_or_bag
from rowsight.trays.config import TrayConfig
from rowsight.trays.perception import Sighting as TraySighting
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import FramePair, Intake
from rowsight.weeding.perception import FrameError, Perception
from rowsight.weeding.segmenter import Segmenter
from rowsight.workflows.capture import shots
from rowsight.workflows.capture.keeper import Keeper, Pace
from rowsight.workflows.replay.trays import TrayPlayer

log = logging.getLogger(__name__)

Offer = Callable[[shots.Shot], None]


def capture(
    path: Path, config: MachineConfig, settings: CaptureSettings, out: Path
) -> dict[str, Any]:
    keeper, identity = Keeper(out, settings), model_id(config.model)
    readers: dict[type, Callable[..., list[str]]] = {
        WeedingConfig: _weeding,
        TrayConfig: _trays,
        OrchardConfig: _orchard,
    }
    faults = readers[type(config)](
        path, config, Pace(settings.rate_hz), lambda shot: keeper.offer(shot, identity)
    )
    if not keeper.offered:
        raise RowsightError("; ".join([f"{path}: no usable frame", *faults]))
    for fault in faults:
        log.warning("%s", fault)
    return {"seen": keeper.offered, "kept": len(keeper.kept), "mb": keeper.size_bytes / 1e6}


def _weeding(path: Path, config: WeedingConfig, pace: Pace, offer: Offer) -> list[str]:
    """Each of these returns what was wrong with the recording."""
    recording, intake = open_recording(path), Intake(config, use_nir=True)
    segmenter = Segmenter.load(config.model, **dict(config.inference))  # of any crop will do
    perception, poses = Perception(config, segmenter), PoseHistory(SECOND)
    faults = {}
    for role, arrival_ns, message in _shown(recording.read(intake.inputs)):
        taken = intake.receive(role, message, arrival_ns)
        if isinstance(taken, Pose) and taken.is_finite:
            if poses.latest and taken.stamp_ns < poses.latest.stamp_ns:
                poses = PoseHistory(SECOND)
            poses.add(taken)
        elif isinstance(taken, FramePair) and pace.admits(taken.stamp_ns):
            try:
                sighting = perception.observe(taken, intake.geometry)
                offer(shots.of_weeding(sighting, poses.at(taken.stamp_ns)))
            except FrameError as error:
                faults[error.cause] = str(error)
    if intake.unpaired:
        faults["unpaired"] = intake.unpaired_fault
    return [*recording.warnings, *faults.values()]


def _trays(path: Path, config: TrayConfig, _: Pace, offer: Offer) -> list[str]:
    faults = {}

    def on_photo(sighting: TraySighting) -> None:
        if sighting.grading:
            offer(shots.of_tray(sighting))
        else:
            faults[sighting.graded.cause] = sighting.graded.text

    facts = TrayPlayer(config, on_photo).play(open_photos_or_bag(path))
    return [*facts["warnings"], *faults.values()]


def _orchard(path: Path, config: OrchardConfig, pace: Pace, offer: Offer) -> list[str]:
    recording, faults = open_photos_or_bag(path), {}
    perception = OrchardPerception(config.camera, config.load_detector())
    inputs = OrchardIntake(config.camera, has_depth=False).inputs
    for _, _, message in _shown(recording.read(inputs)):
        if pace.admits(stamp_ns(message)):
            try:
                offer(shots.of_orchard(perception.observe(Frame(message))))
            except BadImageError as error:
                faults["image"] = f"{config.camera.rgb.topic}: {error}"
    return [*recording.warnings, *faults.values()]


def _shown(received: Any) -> Any:
    return tqdm(received, "capturing", unit="message", leave=False, disable=None)
