"""An Ultralytics model in each of its CPU exports, to be timed as a peer."""

import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from rowsight.classes import CLASS_NAMES
from rowsight.files import write_bytes
from rowsight.recordings.images import write_image

_EXPORTS: dict[str, dict[str, object]] = {
    "onnxruntime float32": {"format": "onnx"},
    "onnxruntime int8": {"format": "onnx", "quantize": 8},
    "openvino": {"format": "openvino"},
    "openvino int8": {"format": "openvino", "quantize": 8},
}


def exports(
    folder: Path, frames: Sequence[np.ndarray], config: str, size_hw: tuple[int, int]
) -> dict[str, Callable[[np.ndarray], object]]:
    """Each export's `predict`. The frames calibrate INT8."""
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(folder),
        NNCF_CI="1",  # turns its telemetry off
    )
    import torch
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel, SemanticSegmentationModel

    model, is_detector = YOLO(f"{config}.yaml"), not config.endswith("-sem")
    names = ["apple"] if is_detector else CLASS_NAMES
    for number, frame in enumerate(frames):
        write_image(folder / f"images/{number}.png", frame)
        write_bytes(folder / f"labels/{number}.txt", b"0 0.5 0.5 0.1 0.1\n")
        write_image(folder / f"masks/{number}.png", np.zeros(frame.shape[:2], np.uint8))
    parts = {"train": "images", "val": "images", "masks_dir": "masks"}
    data = folder / "data.yaml"
    data.write_text(json.dumps({"path": str(folder), "names": names} | parts))

    kind = DetectionModel if is_detector else SemanticSegmentationModel
    model.model = kind(f"{config}.yaml", nc=len(names), verbose=False)
    with torch.no_grad():  # gives batch norm real statistics, without which activations vanish
        for _ in range(100):
            model.model.train()(torch.rand(2, 3, 96, 96))
    model.model.task = model.task
    model.save(weights := folder / "peer.pt")  # given a release's name, it would download that

    predictors: dict[str, Callable[[np.ndarray], object]] = {}
    for name, options in _EXPORTS.items():
        calibration = {"data": str(data)} if "quantize" in options else {}
        exported = YOLO(weights).export(imgsz=size_hw, **options, **calibration)
        predictors[name] = partial(YOLO(exported, model.task).predict, imgsz=size_hw, verbose=False)
        predictors[name](frames[0])  # loads the file before the next export replaces it
    return predictors
