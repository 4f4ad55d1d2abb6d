import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import rowsight
from rowsight import RowsightError, Segmenter, TrayError, TrayGrader
from rowsight.recordings.images import read_image, write_image
from rowsight.simulation.trays.photo import draw_bench
from rowsight.trays import label_image
from rowsight.trays.grades import EMPTY, HEALTHY, PLANT, SKIP, UNKNOWN, WEAK, Layout
from rowsight.trays.grid import Grid, box_corners, transform
from rowsight.trays.scores import CellScores
from tray_helpers import grader, photo


def corner_error(found, truth):
    """In cells."""
    return np.abs(found.corners - truth.corners).max() / truth.cell_px


@given(st.permutations(range(4)), st.integers(0, 2**32), st.floats(-30, 30))
def test_corners_in_any_order_give_the_same_grid(order, seed, degrees):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    corners = box_corners(300, 500) @ turn + np.random.default_rng(seed).uniform(-15, 15, (4, 2))
    grid = Grid.from_corners(Layout(5, 3), corners[order])
    assert grid.corners == pytest.approx(corners, abs=0.01)


@pytest.mark.parametrize("cell_px", [7, 24, 100, 333])
def test_rectifying_keeps_each_cell_in_its_place_at_any_size(cell_px):
    pick = np.random.default_rng(0).random((5, 3)) < 0.5
    image = label_image.draw(pick, cell_px)
    seen = Grid.filling(Layout(5, 3), image).rectify(image, 24, margin=1)[24:-24, 24:-24]
    assert (label_image.read(seen, None) == pick).all()
    weights = (seen[..., 1] < 128).mean(axis=0)[12:36]  # a red line, whose middle is at 24
    assert np.average(np.arange(12, 36) + 0.5, weights=weights) == pytest.approx(24, abs=0.3)


@pytest.mark.parametrize(
    ("layout", "size"),
    [
        ((12, 6), (600, 900)),
        ((6, 12), (1601, 701)),
        ((4, 6), (900, 1300)),
        ((10, 20), (1500, 900)),
        ((16, 8), (3456, 5184)),
    ],
)
def test_trays_of_any_layout_are_found_and_graded_in_images_of_any_size(layout, size):
    tray = photo(1, 17, layout, size)
    grading = grader().grade(tray.rgb, layout)
    assert corner_error(grading.grid, tray.grid) < 0.2
    assert (grading.pick == (tray.grades == HEALTHY)).mean() > 0.93


def test_taught_corners_and_a_rectified_image_give_the_same_picks():
    tray = photo(2)
    found = grader().grade(tray.rgb, "12x6").pick
    taught = grader().grade(tray.rgb, "12x6", corners=tray.grid.corners[::-1]).pick
    rectified = grader().grade(tray.grid.rectify(tray.rgb, 60), "12 X 6", rectified=True).pick
    assert (found != taught).sum() + (found != rectified).sum() <= 2


def shifted(tray, cells):
    return transform(tray.grid.image_from_grid, box_corners(6, 12) + cells)


@pytest.mark.parametrize(
    ("change", "layout", "corners", "cause", "text"),
    [
        (
            lambda rgb: draw_bench(np.random.default_rng(1), 600, 900),
            "12x6",
            None,
            "missing",
            "no tray",
        ),
        (
            lambda rgb: draw_bench(np.random.default_rng(1), 600, 900),
            "12x6",
            (0, 0),
            "missing",
            "no tray",
        ),
        (lambda rgb: rgb[300:], "12x6", None, "partial", "partly in view"),
        (lambda rgb: rgb[:, :380], "12x6", None, "partial", "partly in view"),
        (lambda rgb: rgb, "12x6", (0, 1), "partial", "only part"),
        (lambda rgb: rgb, "12x6", (0.4, 0), "misplaced", "0.4 of a cell"),
        (lambda rgb: rgb, "11x6", None, "wrong_size", "12x6 cells, not 11x6"),
        (lambda rgb: rgb, "16x8", None, "wrong_size", "12x6 cells, not 16x8"),
        (lambda rgb: rgb, "16x8", (0, 0), "wrong_size", "12x6 cells, not 16x8"),
        (lambda rgb: rgb, "6x12", None, "wrong_size", "counted down the image"),
        (lambda rgb: rgb // 30, "12x6", None, "blind", "dark"),
        (lambda rgb: rgb // 30, "12x6", (0, 0), "blind", "dark"),
        (lambda rgb: rgb * 0 + 70, "12x6", None, "blind", "covered"),
        (lambda rgb: cv2.convertScaleAbs(rgb, alpha=30), "12x6", (0, 0), "blind", "saturated"),
        (lambda rgb: rgb[..., [1, 1, 1]], "12x6", None, "blind", "grey"),
    ],
)
def test_a_photo_that_cannot_be_graded_is_refused_with_its_cause(
    change, layout, corners, cause, text
):
    tray = photo(2)
    with pytest.raises(TrayError, match=text) as refusal:
        grader().grade(change(tray.rgb).copy(), layout, corners=corners and shifted(tray, corners))
    assert refusal.value.cause == cause


def test_cells_that_are_out_of_view_or_in_glare_are_unknown():
    tray = photo(2)
    rgb = tray.rgb[: int(tray.grid.centres[11, :, 1].min())].copy()
    cv2.circle(rgb, tray.grid.centres[3, 2].astype(int).tolist(), 30, (255, 255, 255), -1)
    grading = grader().grade(rgb, "12x6", corners=tray.grid.corners)
    assert set(grading.cells[11]) == {grading.cells[3][2]} == {"unknown"}
    assert grading.pick[:10].sum() > 35


def test_what_is_weak_is_the_growers_setting_but_a_lodged_seedling_always_is():
    def picks(tray, **settings):
        return TrayGrader.load(**settings).grade(tray.rgb, "12x6").pick.sum()

    uneven, lodged = photo(3, 18, weak=0.3, lodged=0), photo(3, 18, weak=0, lodged=0.3)
    assert picks(uneven, weak_below=0) > picks(uneven) + 10
    assert picks(uneven) > picks(uneven, weak_below=1) > picks(uneven, min_leaf_area=5) == 0
    assert picks(lodged, weak_below=0) == pytest.approx((lodged.grades == HEALTHY).sum(), abs=3)


def test_scores_keep_false_picks_and_false_skips_apart_and_count_unknown_as_wrong():
    labels = np.array([[HEALTHY, HEALTHY, WEAK, WEAK, EMPTY], [EMPTY, PLANT, PLANT, SKIP, UNKNOWN]])
    grades = np.array(
        [[HEALTHY, WEAK, EMPTY, HEALTHY, EMPTY], [UNKNOWN, WEAK, EMPTY, WEAK, HEALTHY]]
    )
    (scores := CellScores()).add(labels, grades, np.ones(labels.shape))
    wanted = {"cells": 9, "accuracy": 0.5556, "false_picks": 1, "false_skips": 2, "unknown": 1}
    wanted |= {"empty_or_not": 0.625, "empty_found": 0.5, "weak_found": 0.5, "weak_called_weak": 0}
    assert wanted.items() <= scores.scores().items()


def test_grade_reports_each_photo_and_fails_for_a_refused_one(tmp_path, capsys):
    write_image(tmp_path / "a.png", photo(2).rgb)
    write_image(tmp_path / "b.jpg", photo(2).rgb[300:])
    (tmp_path / "c.jpg").write_text("nothing")
    assert rowsight("grade", tmp_path, "--tray", "12x6", "--json", "--out", tmp_path / "out") == 1
    output = capsys.readouterr()
    good, partial, damaged = json.loads(output.out)
    assert good["cells"] == grader().grade(photo(2).rgb, "12x6").cells
    assert (partial["refused"], damaged["refused"]) == ("partial", "bad_image")
    assert partial["cells"] == [["unknown"] * 6] * 12
    assert "b.jpg: the tray is only partly in view" in output.err
    painted = read_image(tmp_path / "out/a.labels.png", colour=True)
    assert (label_image.read(painted, None) == (np.array(good["cells"]) == "healthy")).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: TrayGrader.load("carrot"), "a model for segmentation"),
        (lambda: Segmenter.load("seedling"), "a model for tray grading"),
        (lambda: TrayGrader.load("green", weak_below=0.3), "measures no leaves"),
        (lambda: TrayGrader.load(week_below=0.3), "nearest valid key is 'weak_below'"),
        (lambda: grader().grade(photo(2).rgb, "72"), "not ROWSxCOLS"),
        (lambda: grader().grade(photo(2).rgb, "500x6"), "up to 40"),
        (lambda: grader().grade(photo(2).rgb / 255, "12x6"), "HxWx3 uint8"),
        (lambda: grader().grade(photo(2).rgb, "12x6", corners=[[0, 0], [1]]), "four points"),
        (lambda: grader().grade(photo(2).rgb[:1, :1], "12x6"), "no detail"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause):
    with pytest.raises(RowsightError, match=cause):
        call()


def test_real_test_trays(data, capsys):
    assert rowsight("evaluate", "seedling", data / "trays", "--json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["split"], scores["cells"], scores["trays_trained_on"]) == ("test", 800, 0)
    assert scores["empty_or_not"] >= 0.97
    assert scores["empty_found"] >= 0.85


def test_real_photos_of_sown_and_partial_trays(data):
    sown, partial = (sorted(data.glob(f"tray-photos/{name}_*")) for name in ("sown", "artichoke"))
    assert sown
    assert partial
    for path in sown:
        assert not grader().grade(read_image(path, colour=True), "12x6").pick.any()
    for path in partial:
        for layout in ("12x6", "6x6", "7x6"):
            with pytest.raises(TrayError, match="partly in view"):
                grader().grade(read_image(path, colour=True), layout)
