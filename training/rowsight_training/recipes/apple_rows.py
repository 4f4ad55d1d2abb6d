"""Writes the simulated images that the shipped apple detectors learn from, beside real ones.

python -m rowsight_training.recipes.apple_rows DIR
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from rowsight.recordings.boxes import yolo
from rowsight.recordings.images import write_image
from rowsight.simulation.orchard.row import CAMERA, TREE_SPACING_M, Row

FIRST_SEED = 1000
"""Rows with lower seeds have trained no shipped model."""

LEAST_SHARE = 0.15

_ROWS = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    yolo.claim(out, ["train"], ["apple"], f"{_ROWS} simulated images")
    for seed in range(FIRST_SEED, FIRST_SEED + _ROWS):
        rgb, _, shown = Row(3, np.random.default_rng(seed).uniform(1.6, 2.4), seed).view(
            TREE_SPACING_M
        )
        write_image(path := out / f"images/train/{seed}.jpg", cv2.GaussianBlur(rgb, (5, 5), 0.7))
        xyxy = shown.xyxy[shown.shares >= LEAST_SHARE]
        yolo.write_labels(path, CAMERA.size_wh, xyxy, [0] * len(xyxy))


if __name__ == "__main__":
    main()
