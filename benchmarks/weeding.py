"""Times Rowsight beside its peers, in one process, in turns. Run it with `make benchmark`.

The peers have random weights, which does not change their speed.
"""

import argparse
import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bonnet
import yolo
from turns import take_turns

from rowsight import Segmenter
from rowsight.recordings.frame_folder import find_frames
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.weeding.config import WeedingConfig
from rowsight.workflows.benchmark import (
    call_times,
    machine,
    mask_times,
    pipeline_times,
    simulated_frames,
)

_ROUNDS, _FRAMES_PER_TURN = 10, 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=Path, help="real RGB + NIR frames to segment")
    args = parser.parse_args()
    config = WeedingConfig.load("demo")
    robot = SimulatedRobot(config, Drive(seconds=3600, speed_m_s=1))
    pairs = simulated_frames(robot)
    if args.frames:
        pairs = [files.read(["R", "NIR"]) for files in find_frames(args.frames)[:8]]
    images = [pair[:1] for pair in pairs]

    timers: dict[tuple[str, str], Iterator[float]] = {}
    for model, runtime in itertools.product(("carrot", "sugar-beet"), ("onnxruntime", "openvino")):
        segmenter = Segmenter.load(model, runtime=runtime)
        timers[f"Rowsight {model}", segmenter.runtime] = mask_times(segmenter, pairs)
    segmenter = config.load_segmenter()
    timers["Rowsight pipeline", segmenter.runtime] = pipeline_times(config, segmenter, robot)
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
        frames = [rgb for (rgb,) in images]
        for name, predict in yolo.exports(Path(scratch), frames, "yolo26n-sem", (480, 640)).items():
            timers["YOLO26n-sem", name] = call_times(predict, images)
        for name, segment in bonnet.exports(Path(scratch)).items():
            timers["Bonnet", name] = call_times(segment, images)
        medians = take_turns(timers, _ROUNDS, _FRAMES_PER_TURN)

    peers = ("YOLO26n-sem", "Bonnet")
    fastest = [min(ms for (name, _), ms in medians.items() if name == peer) for peer in peers]
    print(f"{machine()}; median of {_ROUNDS * _FRAMES_PER_TURN} frames\n")
    print("| system | runtime | ms | fastest YOLO26n-sem / this | fastest Bonnet / this |")
    print("| --- | --- | --- | --- | --- |")
    for (name, runtime), ms in medians.items():
        print(f"| {name} | {runtime} | {ms:.2f} | {fastest[0] / ms:.1f} | {fastest[1] / ms:.1f} |")


if __name__ == "__main__":
    main()
