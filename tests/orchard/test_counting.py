import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import MS, T0, raw_image
from orchard_helpers import view
from rowsight.camera.decoding import BadImageError, decode_depth
from rowsight.orchard import depth
from rowsight.orchard.boxes import Detections
from rowsight.orchard.config import CountingSettings
from rowsight.orchard.tracker import Observation, Tracker
from rowsight.simulation.orchard.row import CAMERA

SIZE = (1280, 704)


class Wall:
    """Fruit at several distances before a textured wall, seen with noise and gaps."""

    def __init__(self, seed, per_view=40, length=4000, upright=False):
        self.rng, self.upright = np.random.default_rng(seed), upright
        count = per_view * length // SIZE[0]
        lanes = 40 + 78 * self.rng.integers(9, size=count)  # so that no two ever cross
        self.places = np.column_stack([self.rng.permutation(count) * length / count, lanes])
        self.parallax = 0.82 + 0.36 * (lanes * 0.37 % 1)
        crowded = np.abs(self.places[:, None] - self.places).max(axis=2) < 45
        self.is_there = ~np.triu(crowded, 1).any(axis=0)
        noise = self.rng.integers(256, size=(96, 1500), dtype=np.uint8)
        self.texture, self.frames, self.sightings = (
            cv2.GaussianBlur(noise, (3, 3), 1),
            0,
            np.zeros(count),
        )

    def seen_from(self, x, missed=0.2):
        xy = self.places.copy()
        xy[:, 0] = 640 + (xy[:, 0] - x) * self.parallax
        shown = self.is_there & (abs(xy[:, 0] - 640) < 615) & (self.rng.random(len(xy)) > missed)
        self.sightings += shown
        xy = xy[shown] + self.rng.normal(0, 1.5, (shown.sum(), 2))
        thumbnail, size = self.texture[:, round(x / 8) + 200 :][:, :160], SIZE
        if self.upright:
            xy, thumbnail, size = xy[:, ::-1], np.ascontiguousarray(thumbnail.T), SIZE[::-1]
        found = Detections(
            np.hstack([xy - 17, xy + 17]), np.full(len(xy), 0.8), np.zeros(len(xy), int)
        )
        self.frames += 1
        unknown = np.full((len(xy), 4), np.nan)
        return Observation(
            T0 + self.frames * 100 * MS, size, thumbnail, found, found.scores > 0, unknown
        )

    @property
    def countable(self):
        return (self.sightings >= 3).sum()


def route(goals, step):
    legs = zip([-700, *goals], goals, strict=False)
    return np.concatenate([np.linspace(a, b, 2 + int(abs(b - a) / step)) for a, b in legs])


@settings(max_examples=15)
@example(146, [0, 0, 0], 2, 40, False)
@example(48, [0, 0, 0], 2, 40, False)
@given(
    st.integers(0, 999),
    st.lists(st.integers(-700, 4700), max_size=3),
    st.sampled_from([2, 10, 60]),
    st.sampled_from([40, 110]),
    st.booleans(),
)
def test_each_fruit_counts_once_on_any_route(seed, goals, per_view, step, upright):
    wall, tracker = Wall(seed, per_view, upright=upright), Tracker(CountingSettings())
    for x in route([*goals, 4700], step):
        tracker.step(wall.seen_from(x))
    assert tracker.counts[0] == pytest.approx(wall.countable, rel=0.02)


def test_the_place_is_found_again_after_a_covered_lens():
    wall, tracker, lost = Wall(1), Tracker(CountingSettings()), 0
    for x in route([4700], 40):
        seen = wall.seen_from(x, missed=1 if 1500 < x < 1900 else 0)
        lost += tracker.step(
            seen if seen.found else seen._replace(thumbnail=0 * seen.thumbnail)
        ).is_lost
    assert lost > 8
    assert tracker.counts[0] == wall.countable


def test_far_fruit_is_let_go_and_handed_over_once():
    wall, tracker = Wall(2, length=8000), Tracker(CountingSettings(memory_views=1))
    ids = [n for x in route([8700], 100) for n in tracker.step(wall.seen_from(x)).finished["id"]]
    count, rest = tracker.counts[0], tracker.reset()["id"].tolist()
    assert len(rest) < count / 3
    assert sorted(ids + rest) == list(range(1, count + 1))


def test_a_looping_bag_starts_a_new_count():
    """Field fault 8."""
    wall, tracker = Wall(3), Tracker(CountingSettings())
    frames = [wall.seen_from(x) for x in route([1500], 60)]
    restarts = [tracker.step(seen).restarted for seen in frames * 2]
    assert np.flatnonzero(restarts).tolist() == [len(frames)]
    assert tracker.counts[0] == wall.countable


@pytest.mark.parametrize(
    ("encoding", "convert"),
    [
        ("16UC1", lambda mm: mm),
        ("16UC1", lambda mm: mm.astype(">u2")),
        ("32FC1", lambda mm: (mm / 1000).astype("f4")),
        ("16UC1", lambda mm: mm[::2, ::2]),
    ],
)
def test_depth_gives_the_place_and_diameter(encoding, convert):
    _, depth_mm, shown = view()
    whole = shown.shares > 0.95
    image = decode_depth(raw_image(convert(depth_mm), encoding, padding=8))
    measured = depth.measure(shown.xyxy[whole], *image, CAMERA)
    assert measured[:, :3] == pytest.approx(shown.positions_m[whole], abs=0.012)
    assert measured[:, 3] == pytest.approx(shown.diameters_m[whole], abs=0.005)


def test_depth_with_no_readings_or_of_another_shape_gives_no_size():
    box = np.array([[600.0, 300, 640, 340]])
    for blank in (0, np.nan, np.inf):
        assert np.isnan(depth.measure(box, np.full((704, 1280), blank), 1, CAMERA)).all()
    with pytest.raises(BadImageError, match="not aligned"):
        depth.measure(box, np.ones((480, 640)), 1, CAMERA)
