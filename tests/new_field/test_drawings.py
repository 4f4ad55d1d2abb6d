import json
from base64 import b64encode
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import iou
from rowsight import RowsightError
from rowsight.recordings.drawings import cvat, labelme
from rowsight.recordings.drawings.drawing import Drawing
from rowsight.recordings.drawings.masks import outlines, painted
from rowsight.recordings.images import encode_image
from rowsight.recordings.labels import CLASS_IDS

SIZE = (40, 30)


def from_cvat(folder, shapes):
    image = f'<image id="0" name="sub\\a.b.jpg" width="40" height="30">{shapes}</image>'
    with ZipFile(path := folder / "export.zip", "w") as archive:
        archive.writestr("annotations.xml", f"<annotations><meta/>{image}</annotations>")
    return painted(cvat.read(path)["a.b"], SIZE, CLASS_IDS)


def from_labelme(folder, **shape):
    (path := folder / "a.json").write_text(json.dumps({"shapes": [{"label": "Weed "} | shape]}))
    return painted(labelme.read(path), SIZE, CLASS_IDS)


def box(left, top, right, bottom, class_id=2):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[top:bottom, left:right] = class_id
    return mask


def test_a_mask_survives_both_tools(scene, tmp_path):
    mask = scene[2].copy()
    mask[100:200, 100:200], mask[120:180, 120:180], mask[140:160, 140:160] = 1, 0, 2
    drawing = Drawing("", size := mask.shape[::-1], outlines(mask), is_marked=True)
    labelme.write(tmp_path / "a.png", drawing)
    cvat.write(tmp_path / "a.xml", {"a.png": drawing})
    for back in (labelme.read(tmp_path / "a.json"), cvat.read(tmp_path / "a.xml")["a"]):
        assert (back.fingerprint, back.is_marked, back.size_wh) == (drawing.fingerprint, True, size)
        again = painted(back, size, CLASS_IDS)
        assert min(iou(again == kind, mask == kind) for kind in (1, 2)) > 0.95
        assert again[150, [110, 130, 150]].tolist() == [1, 0, 2]


@given(*[st.integers(-50, 50)] * 2, st.integers(1, 60), st.integers(1, 60))
def test_a_box_or_mask_covers_its_own_pixels_wherever_it_lies(tmp_path_factory, x, y, w, h):
    folder, expected = tmp_path_factory.getbasetemp(), box(*np.clip([x, y, x + w, y + h], 0, 99))
    png = b64encode(encode_image(np.ones((h, w), np.uint8), ".png")).decode()
    for mask in (
        from_cvat(folder, f'<box label="weed" xtl="{x}" ytl="{y}" xbr="{x + w}" ybr="{y + h}"/>'),
        from_cvat(
            folder,
            f'<mask label="weed" rle="0, {w * h}" left="{x}" top="{y}" width="{w}" height="{h}"/>',
        ),
        from_labelme(folder, shape_type="rectangle", points=[[x + w, y], [x, y + h]]),
        from_labelme(folder, shape_type="mask", points=[[x, y], [x + w - 1, y + h - 1]], mask=png),
    ):
        assert np.array_equal(mask, expected)


def test_runs_go_along_rows_and_start_with_background(tmp_path):
    mask = from_cvat(
        tmp_path, '<mask label="crop" rle="1, 3, 2" left="5" top="7" width="3" height="2"/>'
    )
    assert mask[7:9, 5:8].tolist() == [[0, 1, 1], [1, 0, 0]]


def test_round_and_turned_shapes(tmp_path):
    circle = from_labelme(tmp_path, shape_type="circle", points=[[20, 15], [26, 23]])
    assert np.array_equal(
        circle, from_cvat(tmp_path, '<ellipse label="weed" cx="20" cy="15" rx="10" ry="10"/>')
    )
    assert np.count_nonzero(circle) == pytest.approx(314, rel=0.12)
    bar = from_cvat(
        tmp_path, '<box label="weed" xtl="5" ytl="13" xbr="35" ybr="17" rotation="45"/>'
    )
    assert (bar[22, 27], bar[7, 27]) == (2, 0)  # clockwise


def test_layers_decide_in_cvat_and_then_the_smaller_shape(tmp_path):
    small = '<box label="weed" xtl="2" ytl="2" xbr="6" ybr="6" z_order="0"/>'
    large = '<box label="crop" xtl="0" ytl="0" xbr="9" ybr="9" z_order="{}"/>'
    assert [from_cvat(tmp_path, small + large.format(z))[3, 3] for z in (0, 1)] == [2, 1]


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ('<polygon label="thistle" points="1,1;9,1;9,9"/>', "'thistle' is not one of soil"),
        ('<polyline label="weed" points="1,1;9,1;9,9"/>', "a line or point"),
        ('<mask label="weed" rle="5" left="0" top="0" width="3" height="2"/>', "fill its box"),
        ('<polygon label="weed" points="1,nan;9,1;9,9"/>', "impossible"),
        ("<polygon", "cannot be read"),
    ],
)
def test_a_bad_export_is_named(tmp_path, shapes, cause):
    with pytest.raises(RowsightError, match=f"export.zip.*{cause}"):
        from_cvat(tmp_path, shapes)


def test_another_export_format_says_which_to_choose(tmp_path):
    with ZipFile(path := tmp_path / "coco.zip", "w") as archive:
        archive.writestr("annotations/instances_default.json", "{}")
    with pytest.raises(RowsightError, match=r"CVAT for images 1\.1"):
        cvat.read(path)
