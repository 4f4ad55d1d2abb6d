"""Simulation: drives the weeding pipeline over known ground, and scores it against the truth."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rowsight.errors import RowsightError
from rowsight.files import atomic
from rowsight.recordings import bags
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.reports.weeding import record_run
from rowsight.simulation.camera import SimulatedCamera
from rowsight.simulation.drive import Drive
from rowsight.simulation.ground import Ground, Layer
from rowsight.simulation.robot import SimulatedRobot
from rowsight.simulation.strip import Strip
from rowsight.simulation.true_masks import TrueMasks
from rowsight.simulation.truth import Truth
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake
from rowsight.weeding.segmenter import Segmenter
from rowsight.workflows.replay.weeding import Player


def choose_segmenter(config: WeedingConfig, *, true_masks: bool) -> Segmenter:
    return TrueMasks() if true_masks else config.load_segmenter()


def lay_strip(
    config: WeedingConfig,
    segmenter: Segmenter,
    name: str,
    frames: list[FrameFiles],
    px_per_mm: float | None,
) -> Strip:
    """Unless their resolution is given, the frames are taken to have the camera's."""
    bands = segmenter.bands_read(config.camera.bands)
    own = SimulatedCamera(config.camera, "rgb").projection.px_per_mm
    return Strip(
        name, frames, ["R"] if isinstance(segmenter, TrueMasks) else bands, px_per_mm or own
    )


def once_over(config: WeedingConfig, drive: Drive, ground: Ground) -> Drive:
    """The drive that takes the boom over each part of the ground once, after the camera."""
    if not drive.speed_m_s:
        raise RowsightError("a robot that stands still needs --seconds")
    first_seen_m = SimulatedCamera(config.camera, "rgb").projection.outline[:, 0].min()
    distance_m = first_seen_m - config.boom.x_mm / 1000 + ground.length_m
    return replace(drive, seconds=drive.seconds_to(max(distance_m, ground.length_m)))


def simulate(
    config: WeedingConfig,
    segmenter: Segmenter,
    drive: Drive,
    out: Path,
    ground: Ground | None = None,
    *,
    write_bag: bool = False,
) -> dict[str, Any]:
    """Write a run's files to `out`, and the drive as the bag `out/field` if asked."""
    colour: Layer = "labelled_rgb" if isinstance(segmenter, TrueMasks) else "rgb"
    player, robot = Player(config, segmenter), SimulatedRobot(config, drive, ground, colour)
    if write_bag:
        bags.check_replaceable(out / "field")
    truth = Truth(config, robot)
    with record_run(out, config, player.controller) as record:
        record.on_step = truth.follow
        facts = player.play(robot, record)
        if write_bag:
            write_drive(config, robot, out / "field")
        return record.finish(facts | truth.scores(), player.latencies)


def write_drive(config: WeedingConfig, robot: SimulatedRobot, folder: Path) -> None:
    """Write what the robot's sensors publish, on the config's topics."""
    inputs = Intake(config, use_nir=True).inputs
    with atomic(folder) as draft, bags.write_bag(draft, compress=False) as write:
        received = tqdm(robot.read(inputs), "writing", unit="message", leave=False, disable=None)
        for role, arrival_ns, message in received:
            write(inputs[role].topic, arrival_ns, message)
