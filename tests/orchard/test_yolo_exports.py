"""Graphs with the inputs, outputs and notes of real exports, which box the brightest pixel."""

import numpy as np
import onnx
import pytest
import torch

from orchard_helpers import orchard_config_file
from rowsight import Detector, RowsightError
from rowsight.orchard.config import OrchardConfig

HEIGHT, WIDTH, CELLS = 96, 128, 12 * 16 + 6 * 8 + 3 * 4
NAMES = "{0: 'person', 1: 'apple'}"


class Export(torch.nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layout = layout

    def forward(self, images):
        red = images[0, 0].float()
        x, y = red.amax(0).argmax() + 0.5, red.amax(1).argmax() + 0.5
        score, zero = red.amax() * 0.8, x * 0
        row, count = {
            "yolov5": ([x, y, zero + 10, zero + 6, score, zero, zero + 1], 3 * CELLS),
            "ultralytics": ([x, y, zero + 10, zero + 6, zero, score], CELLS),
            "end to end": ([x - 5, y - 3, x + 5, y + 3, score, zero + 1], 300),
        }[self.layout]
        weights = torch.arange(count)[:, None] < (1 if self.layout == "end to end" else 3)
        rows = (torch.stack(row) * weights).to(images.dtype)
        return (rows.T if self.layout == "ultralytics" else rows)[None]


def export(path, layout, dtype=torch.float32, dynamic=False, **notes):
    axes = {"images": {0: "batch", 2: "height", 3: "width"}} if dynamic else None
    example = (torch.zeros(1, 3, HEIGHT, WIDTH, dtype=dtype),)
    torch.onnx.export(
        Export(layout), example, path, dynamo=False, input_names=["images"], dynamic_axes=axes
    )
    onnx.helper.set_model_props(graph := onnx.load(path), notes)
    onnx.save(graph, path)
    return path


def spot(width, height, x, y):
    rgb = np.zeros((height, width, 3), np.uint8)
    rgb[y - 3 : y + 3, x - 3 : x + 3, 0] = 255
    return rgb


pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
@pytest.mark.parametrize("layout", ["yolov5", "ultralytics", "end to end"])
def test_each_layout_gives_one_box_in_the_images_own_pixels(tmp_path, layout, runtime):
    detector = Detector.load(export(tmp_path / "m.onnx", layout, names=NAMES), runtime=runtime)
    for width, height, shrink in ((384, 99, 3), (77, 288, 3), (128, 96, 1)):
        found = detector.detect(spot(width, height, 40, 60))
        expected = np.array([40, 60, 40, 60]) + shrink * np.array([-5, -3, 5, 3])
        assert found.boxes == pytest.approx(expected[None], abs=3)
        assert detector.classes[found.class_ids[0]] == "apple"
        assert found.scores == pytest.approx(0.8, abs=0.2 * (shrink > 1) + 1e-6)


def test_half_precision_free_sizes_and_missing_names(tmp_path):
    path = export(tmp_path / "m.onnx", "yolov5", torch.float16, True, imgsz=f"[{HEIGHT}, {WIDTH}]")
    detector = Detector.load(path)
    assert detector.classes == ("0", "1")
    assert len(detector.detect(spot(200, 100, 40, 60))) == 1


def test_a_scale_tiles_an_export(tmp_path):
    detector = Detector.load(export(tmp_path / "m.onnx", "ultralytics", names=NAMES), scale=1)
    found = detector.detect(spot(500, 300, 420, 250), min_score=0.6)
    assert found.boxes == pytest.approx(np.array([[415, 247, 425, 253]]), abs=3)


def test_a_coco_model_counts_only_apples_by_default(tmp_path):
    model = export(tmp_path / "m.onnx", "ultralytics", names="{0: 'apple', 1: 'person'}")
    detector = OrchardConfig.load(orchard_config_file(tmp_path, model=model.name)).load_detector()
    assert not detector.detect(spot(128, 96, 40, 60))


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        ({"task": "obb"}, "no upright boxes"),
        ({"names": "__import__('os')"}, "cannot be read"),
        ({"names": "['a', 'b', 'c']"}, "not that of a YOLO export"),
    ],
)
def test_other_exports_are_refused(tmp_path, notes, cause):
    with pytest.raises(RowsightError, match=rf"m\.onnx: .*{cause}"):
        Detector.load(export(tmp_path / "m.onnx", "ultralytics", **notes))
