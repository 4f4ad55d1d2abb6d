import json

import cv2
import numpy as np
import openpyxl
import pytest

from rowsight import RowsightError
from rowsight.recordings.images import write_image
from rowsight.recordings.tray_folder import Labelling, find_trays
from rowsight.recordings.tray_labels import WORDS, parse_words, read_sheet
from rowsight.trays import label_image
from rowsight.trays.grades import EMPTY, GRADE_NAMES, HEALTHY, PLANT, SKIP, UNKNOWN, WEAK, Layout
from tray_helpers import grader, photo

GRID = [[HEALTHY, WEAK, EMPTY], [EMPTY, HEALTHY, HEALTHY]]


@pytest.mark.parametrize(
    "text",
    [
        "healthy,weak,empty\nempty,healthy,healthy",
        "\ufeffHealthy; Weak ;EMPTY;;\r\nempty;healthy;healthy;;\r\n;;;;\r\n",
        "sep=;\nh;w;e\ne;h;h\n",
        '"h"\t"w"\t"e"\r"e"\t"h"\t"h"\r',
        "h  w e\n e h h\n",
        ",1,2,3\nA,h,w,e\nB,e,h,h\n",
        "row,A,B,C\n1,ok,lodged,0\n2,missing,ok,ok\n",
        "Tray 3,,\n,,\nh,w,e\ne,h,h\n",
        ",,,\n,h,w,e\n,e,h,h\n",
    ],
)
def test_a_grid_as_people_save_it(tmp_path, text):
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    assert read_sheet(path, WORDS).tolist() == GRID


def test_a_workbook_with_numbers_and_own_words(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, 1, 0, "Schwach"], [None, 1.0, "?", 1]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    labels = read_sheet(tmp_path / "a.xlsx", parse_words("schwach=weak"))
    assert labels.tolist() == [[PLANT, EMPTY, WEAK], [PLANT, UNKNOWN, PLANT]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "holds no grid"),
        ("a.csv", b"h,w,e\ne,,h", "row 2, column 2: a blank"),
        ("a.csv", b"#N/A,w,e\ne,h,h", "row 1, column 1: '#N/A'"),
        ("a.csv", b"h,w,e\ne,h", "row 2, column 3: a blank"),
        ("a.csv", b"h,w,e\ne,h,x", "'x' is not one of healthy"),
        ("a.csv", "h,w\ne,h".encode("utf-16"), "not UTF-8"),
        ("a.csv", b"h,h\n" * 500, "more than 40"),
        ("a.xlsx", b"h,w\ne,h", "not an Excel workbook"),
    ],
)
def test_an_unclear_grid_names_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RowsightError, match=cause):
        read_sheet(tmp_path / name, WORDS)


def drawing(tray, kind="rectangle", keep=lambda grade: True):
    rng, shapes = np.random.default_rng(0), []
    for centre, grade in zip(tray.grid.centres.reshape(-1, 2), tray.grades.ravel(), strict=True):
        offsets = {
            "rectangle": [[-15, -15], [15, 15]],
            "circle": [[0, 0], [20, 0]],
            "point": [[0, 0]],
        }
        points = (centre + offsets[kind] + rng.normal(0, 2, 2)).tolist()
        shapes += [{"label": GRADE_NAMES[grade], "points": points, "shape_type": kind}] * keep(
            grade
        )
    rng.shuffle(shapes)
    return {"shapes": shapes, "imageWidth": 600, "imageHeight": 900}


def read(folder, content, **given):
    write_image(folder / "a.jpg", photo(2).rgb)
    if content is not None:
        (folder / "a.json").write_text(json.dumps(content), "utf-8-sig")
    return find_trays(folder)[0].read(Labelling(**given), grader().finder)


@pytest.mark.parametrize("kind", ["rectangle", "circle", "point"])
def test_shapes_on_a_photo_give_the_grid_and_its_labels(tmp_path, kind):
    tray = read(tmp_path, drawing(photo(2), kind))
    assert (tray.labels == photo(2).grades).all()
    assert tray.grid.corners == pytest.approx(photo(2).grid.corners, abs=5)


def test_a_few_shapes_need_the_layout_and_leave_the_rest_unlabelled(tmp_path):
    few, truth = drawing(photo(2), keep=lambda grade: bool(grade == EMPTY)), photo(2).grades
    with pytest.raises(RowsightError, match="give --tray"):
        read(tmp_path, few)
    labels = read(tmp_path, few, layout=Layout(12, 6)).labels
    assert (labels == np.where(truth == EMPTY, EMPTY, UNKNOWN)).all()


def test_a_squeezed_jpeg_label_image_gives_picks_and_skips(tmp_path):
    pick = photo(2).grades == HEALTHY
    write_image(tmp_path / "labels/a.jpg", cv2.resize(label_image.draw(pick), (256, 256)) // 5 * 4)
    assert (read(tmp_path, None).labels == np.where(pick, HEALTHY, SKIP)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: None, "no .json, .csv or .xlsx"),
        (lambda d: d | {"imageWidth": 900, "imageHeight": 600}, "drawn on a 900x600 image"),
        (lambda d: d | {"shapes": []}, "shapes"),
        (
            lambda d: d | {"shapes": [*d["shapes"], d["shapes"][0] | {"label": "skip"}]},
            "two shapes",
        ),
        (lambda d: d | {"shapes": [d["shapes"][0] | {"label": "tomato"}]}, "--label-map"),
    ],
)
def test_faulty_labels_name_their_cause(tmp_path, change, cause):
    with pytest.raises(RowsightError, match=cause):
        read(tmp_path, change(drawing(photo(2))))
