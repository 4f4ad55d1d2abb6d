import contextlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from rowsight.orchard import boxes
from rowsight.orchard.boxes import Detections
from rowsight.orchard.scores import BoxScores, spread
from rowsight.orchard.tiling import OVERLAP_PX, tiles


def scattered(rng, count, classes=2):
    corners = rng.uniform(0, 150, (count, 2))
    xyxy = np.hstack([corners, corners + rng.uniform(8, 60, (count, 2))]).astype(np.float32)
    return Detections(xyxy, rng.uniform(0.01, 1, count), rng.integers(classes, size=count))


@given(st.integers(0, 999), st.integers(0, 60), st.floats(0.1, 0.9))
def test_suppression_drops_exactly_the_boxes_that_a_better_one_covers(seed, count, limit):
    found = scattered(np.random.default_rng(seed), count)
    kept = boxes.suppress(found, limit)
    assert (np.diff(kept.scores) <= 0).all()
    same_class = np.equal.outer(found.class_ids, kept.class_ids)
    covers = (boxes.overlaps(found.boxes, kept.boxes) > limit) & same_class
    is_beaten = (covers & np.less.outer(found.scores, kept.scores)).any(axis=1)
    assert sorted(found.scores[~is_beaten]) == sorted(kept.scores)


def test_voting_takes_only_agreeing_boxes_of_the_class():
    xyxy = np.float32([[0, 0, 20, 20], [2, 0, 22, 20], [1, 1, 21, 21], [15, 0, 35, 20]])
    found = Detections(xyxy, np.full(4, 0.5), np.array([0, 0, 1, 0]))
    assert boxes.vote(found[:1], found, 0.6).boxes.tolist() == [[1, 0, 21, 20]]


@given(st.tuples(*[st.integers(1, 9000)] * 2), st.tuples(*[st.floats(0, 1)] * 2))
def test_each_object_lies_whole_in_a_tile_that_owns_it(size, shares):
    cut, centre = tiles(size, (1472, 640)), np.multiply(shares, size)
    ((width, height),) = {tile.size_wh for tile in cut}
    assert width <= 1472
    assert height <= 640
    low, high = ((centre + side * (OVERLAP_PX / 2 - 14)).clip(0, size) for side in (-1, 1))
    owners = [tile for tile in cut if tile.owns(centre[None])[0]]
    assert owners
    for corner, extent, _ in owners:
        assert (low >= corner).all()
        assert (high <= np.add(corner, extent)).all()
        assert (np.add(corner, extent) <= size).all()


def test_average_precision_is_what_cocos_own_summary_gives():
    rng, scores, truths, results = np.random.default_rng(0), BoxScores(["a", "b"]), [], []
    for image in range(6):
        truth = scattered(rng, 8 * (image > 0))
        near = Detections(
            truth.boxes + rng.normal(0, 1.5, (len(truth), 4)), truth.scores, truth.class_ids
        )
        scores.add(
            truth.boxes, truth.class_ids, found := Detections.joined([near[2:], scattered(rng, 5)])
        )
        for entries, given_boxes in ((truths, truth), (results, found)):
            for n, (x1, y1, x2, y2) in enumerate(given_boxes.boxes.tolist()):
                entries.append(
                    {"id": len(entries) + 1, "image_id": image, "iscrowd": 0, "area": 100}
                    | {"bbox": [x1, y1, x2 - x1, y2 - y1], "score": given_boxes.scores[n]}
                    | {"category_id": int(given_boxes.class_ids[n])}
                )
    with contextlib.redirect_stdout(io.StringIO()):
        reference = COCO()
        reference.dataset = {
            "annotations": truths,
            "info": {},
            "categories": [{"id": 0}, {"id": 1}],
        }
        reference.dataset["images"] = [{"id": n} for n in range(6)]
        reference.createIndex()
        result = COCOeval(reference, reference.loadRes(results), "bbox")
        for stage in (result.evaluate, result.accumulate, result.summarize):
            stage()
    own = scores.scores(0)
    assert [own["ap"], own["ap50"], own["ap75"]] == pytest.approx(result.stats[:3])
    assert 0.2 < own["ap"] < own["ap50"] < 0.9


def test_a_tree_of_over_a_hundred_apples_can_score_full_marks_and_none_found_scores_zero():
    xyxy = np.arange(300)[:, None] * 20.0 + (0, 0, 15, 15)
    every = Detections(xyxy, np.ones(300), np.zeros(300, int))
    for found, expected in ((every, 1), (every[:0], 0)):
        (scores := BoxScores(["apple"])).add(xyxy, every.class_ids, found)
        figures = scores.scores(None)
        assert [figures[key] for key in ("ap", "recall", "small_recall")] == pytest.approx(
            [expected] * 3
        )


def test_runs_give_the_mean_and_the_sample_deviation():
    runs = [dict.fromkeys(("ap50", "ap75", "ap"), value) for value in (0.6, 0.7, 0.8)]
    assert spread(runs)["ap"] == pytest.approx({"mean": 0.7, "deviation": 0.1})
    assert spread(runs[:1])["ap"]["deviation"] is None
