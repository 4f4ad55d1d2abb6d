import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import rowsight, summary
from orchard_helpers import plain_apples, share_found, view, yolo_folder
from rowsight import Detector, shipped
from rowsight.inference import weight_storage
from rowsight.inference.model_file import DetectorMetadata, ModelFile
from rowsight.orchard import anchors
from rowsight.recordings.boxes.box_set import BoxedImage
from rowsight.recordings.images import write_image
from rowsight_training.onnx_weights import weights_of
from rowsight_training.orchard import samples, train
from rowsight_training.orchard.export import planes_of
from rowsight_training.orchard.fast import FastNetwork
from rowsight_training.orchard.head import BACKGROUND, assign
from rowsight_training.orchard.presets import PRESETS, restored
from rowsight_training.orchard.teaching import Taught
from rowsight_training.orchard.yolov5 import YoloV5m


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr(train, "_CHECK_PIXELS", 1_000_000)
    monkeypatch.setattr(train, "_STATISTICS_PIXELS", 500_000)
    monkeypatch.setitem(PRESETS, "fast", replace(PRESETS["fast"], batch_size=4))


def test_yolov5m_has_its_published_size():
    """21,190,557 parameters with COCO's 80 classes, and 25,200 boxes at 640 px."""
    network = YoloV5m(80)
    assert sum(parameter.numel() for parameter in network.parameters()) == 21_190_557
    assert len(anchors.slots(network.levels, 640, 640)) == 25_200


@given(
    st.sampled_from([FastNetwork, YoloV5m]), *[st.floats(0.01, 0.99)] * 2, *[st.floats(3, 300)] * 2
)
def test_a_box_goes_to_slots_that_can_express_it(network, x, y, width, height):
    centre, size = np.array([x * 320, y * 192]), np.array([width, height])
    xyxy = np.concatenate([centre - size / 2, centre + size / 2])
    targets = assign(network.levels, (320, 192), xyxy[None], np.array([2]))
    chosen = targets[:, 4] != BACKGROUND
    assert chosen.any()
    assert np.allclose(targets[chosen], [*xyxy, 2], atol=1e-3)
    slots = anchors.slots(network.levels, 192, 320)[chosen]
    offsets = ((centre - slots[:, :2]) / slots[:, 2:3] + 0.5) / 2
    assert ((offsets > -1e-6) & (offsets < 1 + 1e-6)).all()
    shares = np.hstack([offsets, np.sqrt(size / slots[:, 3:]) / 2])
    assert np.allclose(np.hstack(anchors.corners(shares, slots)), xyxy, atol=1e-3)


@settings(max_examples=30)
@given(seed=st.integers(0, 999), any_size=st.booleans())
def test_boxes_stay_on_their_objects_in_a_mosaic(tmp_path_factory, seed, any_size):
    rgb, xyxy = (
        np.zeros((150, 200, 3), np.uint8),
        np.float32([[20, 30, 70, 60], [120, 80, 150, 140]]),
    )
    for x1, y1, x2, y2 in xyxy.astype(int):
        rgb[y1:y2, x1:x2] = 255
    write_image(path := tmp_path_factory.mktemp("mosaic") / "a.png", rgb)
    mosaics = samples.Mosaics(
        [BoxedImage(path, xyxy, ("a", "a"))], ["a"], (256, 160), 0.75, any_size=any_size
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samples, "relight", lambda rgb, rng: rgb)
        mosaic, labels = mosaics(np.random.default_rng(seed))
    assert mosaic.shape == (160, 256, 3)
    for x1, y1, x2, y2 in labels[:, :4].round().astype(int):
        assert mosaic[y1:y2, x1:x2].mean() > 180


def test_fine_tuning_for_other_classes_keeps_the_boxes_and_drops_leaks(tmp_path, caplog):
    data = yolo_folder(tmp_path / "data", names=("red", "green"))
    more = yolo_folder(tmp_path / "more", {"train": 5}, ("red",), "model-labelled by a test")
    out, options = tmp_path / "m.onnx", ("--from", "apple", "--steps", 2, "--validation", 0.25)
    assert rowsight("train", "detector", data, "--also", more, *options, "--out", out) == 0
    detector, metadata = (
        Detector.load(out, min_score=0.1),
        ModelFile.load(out, DetectorMetadata).metadata,
    )
    assert detector.classes == ("red", "green")
    assert share_found(plain_apples(5), detector.detect(view(5).rgb).boxes) > 0.8
    assert "model-labelled by a test; from 'apple'" in metadata.training_data.description
    assert metadata.scores["validation"]["images"] == 1
    assert caplog.text.count("is also held out") == 2


def test_a_yolov5m_file_goes_back_into_torch_and_learns_from_a_teacher():
    images = torch.tensor(
        np.stack([planes_of(view().rgb[200:328, x : x + 128]) for x in (100, 600)])
    )
    student, teacher = (
        restored(ModelFile.load(name, DetectorMetadata), ("apple",), images)
        for name in ("apple-yolov5m", "apple")
    )
    runner = Detector.load("apple-yolov5m", precision="float32").model.runner
    assert (
        np.abs(runner.run(images[:1].numpy()) - student(images[:1]).numpy().astype(int)).max() <= 1
    )
    targets = torch.tensor(assign(student.levels, (128, 128), np.float32([[9, 9, 40, 40]]), [0]))
    Taught(student, teacher).train()(images, targets.expand(2, -1, -1)).backward()
    assert all(parameter.grad.any() for parameter in student.to_8.parameters())
    assert not teacher.training


def test_a_large_model_is_stored_in_8_bits_as_plain_onnx_and_saves_without_further_loss():
    path = shipped.MODELS / "apple-yolov5m.onnx"
    assert path.stat().st_size < 25_000_000
    onnx.checker.check_model(onnx.load(path))
    graph = ModelFile.load(path, DetectorMetadata).graph
    weight_storage.unpack(again := weight_storage.packed(graph))
    before, after = weights_of(graph), weights_of(again)
    assert before.keys() == after.keys()
    assert all(torch.allclose(before[name], after[name], atol=1e-6) for name in before)


def test_the_papers_preset():
    paper = PRESETS["paper"]
    assert (paper.architecture, paper.patch_wh, paper.batch_size) == ("yolov5m", (1280, 704), 8)
    assert (paper.learning_rate * paper.schedule(0.9), paper.epochs, paper.weight_decay) == (
        1e-4,
        50,
        0,
    )


def test_the_experiment_writes_its_table_and_goes_on_where_it_was(tmp_path, capsys):
    real, made = yolo_folder(tmp_path / "real", {"train": 2, "test": 1}), tmp_path / "made"
    write_image(tmp_path / "photos/a.png", view(4).rgb[:320, :320])
    assert rowsight("annotate", tmp_path / "photos", "--out", made) == 0
    command = (
        "experiment",
        "orchard",
        real,
        made,
        "--steps",
        1,
        "--runs",
        1,
        "--out",
        tmp_path / "out",
    )
    assert rowsight(*command) == 0
    table = summary(tmp_path / "out")["table"]
    assert list(table) == ["real", "generated", "mixed", "real - generated"]
    assert "model-labelled by apple" in (tmp_path / "out/report.html").read_text()
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "out/models").iterdir()}
    counts = [
        len(ModelFile.load(p, DetectorMetadata).metadata.training_data.frame_digests)
        for p in sorted(written)
    ]
    assert counts == [1, 3, 2]
    assert rowsight(*command) == 0
    assert written == {
        path: path.stat().st_mtime_ns for path in (tmp_path / "out/models").iterdir()
    }

    for folder in ("images", "labels"):
        shutil.copytree(real / folder / "test", made / folder / "train", dirs_exist_ok=True)
    assert rowsight(*command) == 1
    assert "is also a test image" in capsys.readouterr().err
