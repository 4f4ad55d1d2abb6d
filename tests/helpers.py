import csv
import json

import numpy as np

from rowsight import messages, shipped
from rowsight.cli import main
from rowsight.recordings.bags import write_bag
from rowsight.recordings.images import write_image
from rowsight.settings import read_yaml
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake

T0 = 1_800_000_000 * 10**9
MS = 10**6

POINT_TOOL = {
    "reach_x_mm": [-60, 60],
    "reach_y_mm": [-200, 200],
    "radius_mm": 5,
    "lag_ms": 40,
    "cycle_ms": 100,
    "max_weed_area_mm2": 250,
}
FROM_TF = {"optical_frame": "optical", "base_height_mm": 200}


def demo_transforms():
    """The demo's mount, by way of a camera body that is pitched to look down."""

    def link(parent, child, translation, xyzw):
        transform = {"translation": translation, "rotation": dict(zip("xyzw", xyzw, strict=True))}
        return {"header": {"frame_id": parent}, "child_frame_id": child, "transform": transform}

    links = [
        link("camera", "optical", {}, (-0.5, 0.5, -0.5, 0.5)),
        link("base_link", "camera", {"x": 0.3, "z": 0.66}, (0, 0.5**0.5, 0, 0.5**0.5)),
    ]
    return messages.build("tf2_msgs/msg/TFMessage", transforms=links)


def settings(**changes):
    """The demo's settings, with changes such as boom={"x_mm": 0} merged in."""

    def merge(base, new):
        if not (isinstance(base, dict) and isinstance(new, dict)):
            return new
        return base | {key: merge(base.get(key), value) for key, value in new.items()}

    return merge(read_yaml(shipped.CONFIGS / "demo.yaml"), changes)


def config(**changes):
    return WeedingConfig.model_validate(settings(**changes))


NEEDS_ROS = "run with scripts/ros/run.sh, after make setup"
INPUTS = Intake(config(), use_nir=True).inputs


def bag_of(received, folder):
    with write_bag(folder, compress=False) as write:
        for role, arrival_ns, message in received:
            write("/tf_static" if role == "tf" else INPUTS[role].topic, arrival_ns, message)
    return folder


def config_file(folder, **changes):
    path = folder / "machine.yaml"
    path.write_text(json.dumps(settings(**changes)))
    return path


def rowsight(*arguments):
    return main([str(argument) for argument in arguments])


def summary(out):
    return json.loads((out / "summary.json").read_text())


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def raw_image(pixels, encoding, padding=0, stamp_ns=T0, **fields):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=201)
    content = {
        "header": messages.header(stamp_ns, "camera"),
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "is_bigendian": int(pixels.dtype.byteorder == ">"),
        "step": rows.shape[1],
        "data": rows.ravel(),
    }
    return messages.build("sensor_msgs/msg/Image", **content | fields)


def write_frames(folder, frames):
    for number, images in enumerate(frames):
        for name, image in zip(("rgb", "nir", "labels"), images, strict=False):
            write_image(folder / name / f"{name}_{number:05}.png", np.ascontiguousarray(image))
    return folder


def iou(first, second):
    return (first & second).sum() / (first | second).sum()
