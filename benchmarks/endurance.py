"""Whether a long simulated run keeps its memory and its time per frame. It uses true masks.

Usage: python benchmarks/endurance.py drive|stand
"""

import mmap
import sys
import tempfile
import time
from pathlib import Path

import cv2

from rowsight.reports.text import run_summary
from rowsight.reports.weeding import record_run
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.simulation.true_masks import TrueMasks
from rowsight.simulation.truth import Truth
from rowsight.weeding.config import GnssSettings, WeedingConfig
from rowsight.weeding.controller import Step
from rowsight.workflows.replay.weeding import Player

_PARTS = 10


def main(kind: str) -> None:
    cv2.setNumThreads(1)
    drive = Drive(seconds=3600, speed_m_s=0, noisy=True)
    if kind == "drive":
        drive = Drive(seconds=5000, speed_m_s=2, heading_deg=30, rate_hz=10, noisy=True)
    config = WeedingConfig.load("demo").model_copy(update={"gnss": GnssSettings()})
    player, robot = Player(config, TrueMasks()), SimulatedRobot(config, drive, None, "labelled_rgb")
    truth, frames = Truth(config, robot), len(drive.frame_stamps) // _PARTS
    marks = [time.process_time()]

    def follow(step: Step) -> None:
        truth.follow(step)
        if player.controller.frames.total() >= len(marks) * frames:
            marks.append(time.process_time())
            pages = int(Path("/proc/self/statm").read_bytes().split()[1])
            print(
                f"part {len(marks) - 1}: {pages * mmap.PAGESIZE / 1e6:.0f} MB, "
                f"{1000 * (marks[-1] - marks[-2]) / frames:.2f} ms of processor time a frame",
                flush=True,
            )

    with (
        tempfile.TemporaryDirectory() as out,
        record_run(Path(out), config, player.controller) as record,
    ):
        record.on_step = follow
        summary = record.finish(player.play(robot, record) | truth.scores(), player.latencies)
    print(run_summary(summary, Path(out)))


if __name__ == "__main__":
    main(*sys.argv[1:])
