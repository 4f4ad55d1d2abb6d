import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from rowsight import RowsightError
from rowsight.recordings.boxes.folders import read_box_set

LINE, BOX = "0 0.25 0.5 0.1 0.4", [40, 30, 60, 70]


def write(folder, files):
    """None stands for a 200x100 image."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (200, 100)).save(path)
        elif isinstance(content, Image.Image):
            content.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def coco(name="a.jpg", **image):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": name, "width": 200, "height": 100} | image],
            "categories": [{"id": 0, "name": "fruit"}, {"id": 5, "name": "apple"}],
            "annotations": [
                {"image_id": 7, "category_id": 5, "bbox": [40, 30, 20, 40]},
                {"image_id": 7, "category_id": 5, "bbox": [0, 0, 90, 90], "iscrowd": 1},
            ],
        }
    )


def mask(dtype=np.uint8):
    ids = np.zeros((100, 200), dtype)
    ids[30:70, 40:60] = 93
    return Image.fromarray(ids)


FORMS = {
    "ultralytics": {
        "data.yaml": "path: /elsewhere\ntrain: images/train\nval: images/train\nnames: {0: apple}",
        "images/train/a.jpg": None,
        "labels/train/a.txt": LINE,
    },
    "roboflow": {
        "data.yaml": "train: ../train/images\nnc: 1\nnames: ['apple']",
        "train/images/a.jpg": None,
        "train/labels/a.txt": LINE,
    },
    "a list of images": {
        "data.yaml": "train: train.txt\nnames: [apple]",
        "train.txt": ".\\images\\a.jpg\r\n",
        "images/a.jpg": None,
        "labels/a.txt": LINE,
    },
    "labelImg on Windows": {
        "train/a.JPG": None,
        "train/a.txt": f"\ufeff{LINE}\r\n\r\n{LINE} \r\n",
        "train/classes.txt": "apple\r\n",
        "train/._a.JPG": "",
    },
    "a class list among the labels": {
        "images/train/a.png": None,
        "labels/train/a.txt": LINE.replace(" ", "\t") + " 0.9",
        "labels/train/classes.txt": "apple",
    },
    "polygons": {
        "classes.txt": "apple",
        "images/train/a.jpg": None,
        "labels/train/a.txt": "0 0.2 0.5 0.25 0.3 0.3 0.5 0.25 0.7",
    },
    "COCO": {
        "annotations/instances_train2017.json": coco(),
        "train2017/a.jpg": None,
        "val2017/a.jpg": None,
    },
    "COCO from Roboflow": {
        "train/_annotations.coco.json": "\ufeff" + coco("C:\\x\\a.jpg"),
        "train/a.jpg": None,
    },
    "MinneApple": {"detection/train/images/a.png": None, "detection/train/masks/a.png": mask()},
    "MinneApple in 16 bits": {"train/images/a.png": None, "train/masks/a.png": mask(np.uint16)},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_box(tmp_path, form):
    found = read_box_set(write(tmp_path, FORMS[form]))
    assert (found.classes, list(found.splits)) == (("apple",), ["train"])
    (image,) = found.splits["train"]
    assert image.xyxy == pytest.approx(np.array([BOX]))


def test_a_missing_label_file_is_named_and_an_empty_one_means_no_fruit(tmp_path, caplog):
    """Field fault 19."""
    files = dict.fromkeys(["images/a.jpg", "images/b.jpg", "images/c.jpg"])
    found = read_box_set(write(tmp_path, files | {"labels/a.txt": LINE, "labels/b.txt": ""}))
    assert [len(image.xyxy) for image in found.splits["all"]] == [1, 0]
    assert "c.txt is missing" in caplog.text


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_labels_are_of_the_upright_image(tmp_path, suffix):
    """Field fault 18."""
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (100, 200)).save(tmp_path / f"a{suffix}", exif=exif)
    (image,) = read_box_set(write(tmp_path, {"a.txt": LINE})).splits["all"]
    assert image.read().shape == (100, 200, 3)
    assert image.xyxy == pytest.approx(np.array([BOX]))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": "0 50 50 20 40"}, "a.txt, line 1: values must be shares"),
        ({"a.txt": "0 nan 0.5 0.1 0.1"}, "a.txt, line 1: values must be shares"),
        ({"a.txt": "\n0 0,25 0,5 0,1 0,4"}, "a.txt, line 2: .* is not like"),
        ({"a.txt": "0 0.25 0.5 -0.05 0.4"}, "a.txt, line 1: a width or height is negative"),
        ({"a.txt": LINE.encode("utf-16")}, "a.txt: not UTF-8"),
        ({"a.txt": "1" + LINE[1:], "classes.txt": "apple"}, "class 1 has no name"),
        ({}, "a.txt: no such file"),
        ({"a.json": coco(width=100, height=200)}, "labelled without its rotation"),
        ({"a.json": coco("b.jpg")}, "'b.jpg' is not in"),
        ({"a.json": coco()[:50]}, "a.json: not valid JSON"),
        ({"data.yaml": "train: nowhere"}, "'nowhere' is not there"),
        ({"data.yaml": "format_version: 2"}, "newer Rowsight"),
    ],
)
def test_faulty_labels_are_named(tmp_path, files, cause):
    with pytest.raises(RowsightError, match=cause):
        read_box_set(write(tmp_path, {"a.jpg": None} | files))


def test_the_public_sets(data):
    apples = read_box_set(data / "apples").splits
    assert {name: len(part) for name, part in apples.items()} == {"train": 600, "test": 80}
    (frame,) = read_box_set(data / "minneapple").splits["all"]
    ids = np.asarray(Image.open(next((data / "minneapple/masks").iterdir())))
    assert len(frame.xyxy) == len(np.unique(ids)) - 1
