"""Apple detection beside Ultralytics, in one process, in turns: `make benchmark JOB=orchard`.

The frames are 1280x704 mosaics of a data set's test images, on which Rowsight is also scored.
"""

import argparse
import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import yolo
from turns import take_turns

from rowsight import Detector
from rowsight.orchard.boxes import sizes_wh
from rowsight.orchard.scores import LEAST_SCORE, BoxScores
from rowsight.recordings.boxes.box_set import BoxedImage
from rowsight.recordings.boxes.folders import read_box_set
from rowsight.workflows.benchmark import call_times, machine

_WIDTH, _HEIGHT = 1280, 704
_PEERS = {"apple": "yolo26n", "apple-yolov5m": "yolov5m"}
_TURNS = {"apple": (8, 15), "apple-yolov5m": (4, 4)}  # rounds, and frames in each


def mosaics(images: list[BoxedImage], rows: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Square images in rows, on grey where they do not fill the frame."""
    side = _HEIGHT // rows
    columns, made = _WIDTH // side, []
    for first in range(0, len(images), rows * columns):
        rgb, xyxy = np.full((_HEIGHT, _WIDTH, 3), 114, np.uint8), []
        for number, image in enumerate(images[first : first + rows * columns]):
            y, x = side * np.array(divmod(number, columns))
            pixels = image.read()
            rgb[y : y + side, x : x + side] = cv2.resize(
                pixels, (side, side), interpolation=cv2.INTER_AREA
            )
            xyxy.append(image.xyxy * side / len(pixels) + (x, y, x, y))
        made.append((rgb, np.concatenate(xyxy)))
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="square images with boxes")
    parser.add_argument("--models", nargs="+", choices=_PEERS, default=list(_PEERS))
    args = parser.parse_args()
    images = read_box_set(args.data).splits["test"]
    frames = [[rgb] for rgb, _ in mosaics(images, 2)[:8]]
    print(
        f"{machine()}\n\n| system | runtime | ms | fastest peer / this |\n| --- | --- | --- | --- |"
    )
    for model in args.models:
        _time(model, frames)
    print("\n| model | rows | median px | AP50 | precision | recall | of 12-20 px | recall |")
    print("| --- " * 8 + "|")
    for model, rows in itertools.product(args.models, (2, 3, 4)):
        _score(Detector.load(model), mosaics(images, rows), rows)


def _time(model: str, frames: list[list[np.ndarray]]) -> None:
    own, other = (Detector.load(model, runtime=name) for name in ("openvino", "onnxruntime"))
    timers: dict[tuple[str, str], Iterator[float]] = {
        (model, own.runtime): call_times(own.detect, frames),
        (model, other.runtime): call_times(other.detect, frames),
        (f"{model}, from a score of {LEAST_SCORE}", own.runtime): call_times(
            partial(own.detect, min_score=LEAST_SCORE), frames
        ),
        (f"{model}, at scale 1", own.runtime): call_times(
            Detector.load(model, scale=1).detect, frames
        ),
    }
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
        peer, calibration = _PEERS[model], [rgb for (rgb,) in frames[:2]]
        for name, predict in yolo.exports(
            Path(scratch), calibration, peer, (_HEIGHT, _WIDTH)
        ).items():
            timers[peer, name] = call_times(predict, frames)
        medians = take_turns(timers, *_TURNS[model])
    fastest = min(ms for (name, _), ms in medians.items() if name == peer)
    for (name, runtime), ms in medians.items():
        print(f"| {name} | {runtime} | {ms:.1f} | {fastest / ms:.1f} |", flush=True)


def _score(detector: Detector, frames: list[tuple[np.ndarray, np.ndarray]], rows: int) -> None:
    scores = BoxScores(["apple"])
    for rgb, xyxy in frames:
        scores.add(xyxy, np.zeros(len(xyxy), int), detector.detect(rgb, min_score=LEAST_SCORE))
    size = np.median(np.sqrt(sizes_wh(np.concatenate([xyxy for _, xyxy in frames])).prod(axis=1)))
    figures = scores.scores(detector.min_score)
    cells = " | ".join(f"{figures[key]:.3f}" for key in ("ap50", "precision", "recall"))
    small = f"{figures['small_objects']} | {figures['small_recall']:.3f}"
    print(f"| {detector.name} | {rows} | {size:.0f} | {cells} | {small} |")


if __name__ == "__main__":
    main()
