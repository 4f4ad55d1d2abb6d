import json
from functools import cache

import numpy as np

from rowsight import Detector
from rowsight.orchard.boxes import overlaps
from rowsight.recordings.boxes import yolo
from rowsight.recordings.images import write_image
from rowsight.simulation.orchard.row import Row

RGB, DEPTH, INFO = "/camera/color/image_raw", "/camera/depth", "/camera/color/camera_info"


@cache
def detector(model="apple"):
    return Detector.load(model)


@cache
def view(seed=0):
    return Row(3, 2.0, seed).view(1.1)


def plain_apples(seed=0):
    """The boxes of the apples that a view shows whole."""
    shown = view(seed).shown
    return shown.xyxy[shown.shares > 0.9]


def share_found(xyxy, found, least=0.5):
    return (overlaps(xyxy, found).max(axis=1, initial=0) >= least).mean()


def yolo_folder(folder, splits=None, names=("apple",), origin=""):
    """Pieces of simulated views, with the classes taken in turn."""
    splits = splits or {"train": 4, "test": 2}
    yolo.claim(folder, list(splits), names, origin)
    places = ((seed, x) for seed in range(9) for x in range(0, 1280, 320))
    for split, count in splits.items():
        for _, (seed, x) in zip(range(count), places, strict=False):
            rgb, _, shown = view(seed)
            xyxy = (shown.xyxy[shown.shares > 0.3] - (x, 100, x, 100)).clip(0, 320)
            xyxy = xyxy[(xyxy[:, 2:] - xyxy[:, :2] > 8).all(axis=1)]
            path = folder / f"images/{split}/tree{seed}_{x}.png"
            write_image(path, rgb[100:420, x : x + 320])
            yolo.write_labels(path, (320, 320), xyxy, np.arange(len(xyxy)) % len(names))
    return folder


def orchard_config_file(folder, **changes):
    camera = {"rgb": {"topic": RGB}, "depth_topic": DEPTH}
    (path := folder / "orchard.yaml").write_text(
        json.dumps({"job": "orchard", "camera": camera} | changes)
    )
    return path
