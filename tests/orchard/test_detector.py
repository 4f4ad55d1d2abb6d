import json

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from helpers import rowsight
from orchard_helpers import detector, plain_apples, share_found, view, yolo_folder
from rowsight import Detector, RowsightError
from rowsight.orchard import boxes
from rowsight.recordings.images import write_image


@pytest.mark.parametrize("size", [(1279, 703), (2901, 97), (131, 2333), (2600, 2111), (61, 67)])
def test_boxes_land_on_the_apples_in_an_image_of_any_shape(size):
    """Field fault 11. The larger ones need tiles."""
    x, y = (plain_apples()[0, :2] - 10).clip(0).astype(int)
    rgb = np.tile(view().rgb, (5, 4, 1))[y : y + size[1], x : x + size[0]]
    shifts = [(1280 * i - x, 704 * j - y) * 2 for i in range(4) for j in range(5)]
    apples = np.concatenate([plain_apples() + shift for shift in shifts])
    apples = apples[((apples >= 0) & (apples <= size * 2)).all(axis=1)]
    found = detector().detect(rgb)
    assert share_found(apples, found.boxes, 0.6) > 0.9
    assert ((found.boxes >= 0) & (found.boxes <= size * 2)).all()
    assert np.triu(boxes.overlaps(found.boxes, found.boxes), 1).max() < 0.7


@pytest.mark.parametrize("model", ["apple", "apple-yolov5m"])
def test_apples_of_twelve_pixels_are_found(model):
    factor = 12 / np.median(boxes.sizes_wh(plain_apples()))
    small = cv2.resize(view().rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    assert share_found(plain_apples() * factor, detector(model).detect(small).boxes) > 0.7


@pytest.mark.parametrize("size", [(480, 280), (230, 230)], ids=["tiled", "close-up"])
def test_large_fruit_is_found_once(size):
    piece = view().rgb[100 : 100 + size[1], 300 : 300 + size[0]]
    large = cv2.resize(piece, None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)
    apples = (plain_apples() - (300, 100) * 2) * 8
    apples = apples[((apples >= 0) & (apples <= large.shape[1::-1] * 2)).all(axis=1)]
    found = detector().detect(large).boxes
    assert share_found(apples, found) > 0.8
    assert (boxes.overlaps(apples, found) > 0.5).sum(axis=1).max() == 1


@pytest.mark.parametrize(
    ("runtime", "precision"), [("onnxruntime", "int8"), ("openvino", "float32")]
)
def test_every_runtime_finds_the_same_apples(runtime, precision):
    rgb = view().rgb[:352, :640]
    other = Detector.load(runtime=runtime, precision=precision).detect(rgb)
    assert share_found(detector().detect(rgb, min_score=0.5).boxes, other.boxes, 0.75) > 0.95


def test_a_size_that_follows_many_others_gives_the_same_boxes():
    used = Detector.load(runtime="onnxruntime")
    for side in range(40, 440, 40):
        used.detect(view().rgb[:40, :side])
    found, expected = (d.detect(view().rgb) for d in (used, Detector.load(runtime="onnxruntime")))
    assert len(found) > 20
    np.testing.assert_allclose(found.boxes, expected.boxes, atol=0.5)


@pytest.mark.parametrize("shape", [(1, 1, 3), (200, 300, 3)])
def test_a_blank_image_has_no_boxes(shape):
    for level in (0, 114, 255):
        assert detector().detect(np.full(shape, level, np.uint8)).boxes.shape == (0, 4)


def test_bad_calls_name_the_cause(tmp_path):
    (tmp_path / "best.pt").write_bytes(b"never read")
    for call, cause in [
        (lambda: detector().detect(view().rgb / 255), "HxWx3 uint8"),
        (lambda: Detector.load("carrot"), "a model for segmentation"),
        (lambda: Detector.load(tmp_path / "best.pt"), "export it to ONNX"),
        (lambda: Detector.load(classes=["pear"]), "no class 'pear', only apple"),
        (lambda: Detector.load(min_score=25), "min_score"),
    ]:
        with pytest.raises(RowsightError, match=cause):
            call()


def test_the_command_reads_photos_upright_and_goes_on_past_a_bad_one(tmp_path, capsys):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(view().rgb)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    (tmp_path / "b.jpg").write_text("not a photo")
    write_image(tmp_path / "c.png", view().rgb)
    assert (
        rowsight("detect", tmp_path, "--json", "--min-score", 0.5, "--out", tmp_path / "out") == 1
    )
    output = capsys.readouterr()
    turned, bad, plain = json.loads(output.out)
    assert share_found(plain_apples(), np.array(turned["boxes"])) > 0.9
    assert len(plain["boxes"]) == len(plain["scores"])
    assert min(plain["scores"]) >= 0.5
    assert "b.jpg: empty, damaged" in bad["error"]
    assert bad["error"] in output.err
    assert sorted(p.name for p in (tmp_path / "out").iterdir()) == ["a.boxes.jpg", "c.boxes.jpg"]


def test_several_detectors_give_a_mean_and_a_deviation(tmp_path, capsys):
    assert rowsight("evaluate", "apple", "apple-yolov5m", yolo_folder(tmp_path), "--json") == 0
    result = json.loads(capsys.readouterr().out)
    each = [run["ap50"] for run in result["runs"]]
    assert min(each) > 0.7
    assert result["ap50"] == pytest.approx(
        {"mean": np.mean(each), "deviation": np.std(each, ddof=1)}
    )


def test_the_default_model_on_the_real_test_trees(data, capsys):
    assert rowsight("evaluate", "apple", data / "apples", "--json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["images"], scores["images_trained_on"]) == (80, 0)
    assert scores["ap50"] >= 0.88
    assert scores["ap"] >= 0.50
