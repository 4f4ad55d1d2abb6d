"""Following each fruit as the camera moves along a row, so that it counts once.

The tracks are a map that needs no odometry. Every known fruit has an expected place, however long
it has been hidden or out of view, and the fruit in view tell in turn how far the camera has gone.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from rowsight.motion import SECOND
from rowsight.orchard import boxes
from rowsight.orchard.boxes import Detections
from rowsight.orchard.config import CountingSettings
from rowsight.orchard.tracks import TRACK, diameters_of, expect, learn_looks, learn_places
from rowsight.orchard.travel import agreed_shift, texture_shift

_JUMP_BACK_NS = SECOND
_GATE = 3.5  # standard deviations
_SIZE_NOISE = 0.35  # of its logarithm
_UNCOUNTED_FRAMES = 15
_COVERED = 0.4  # the share of a box under better ones, from which it is no evidence
_APART = 0.65  # in fruit sizes: a box nearer to a counted fruit is no evidence of another
_FADING = 0.3
_LONE_DOUBT = 6


class Observation(NamedTuple):
    stamp_ns: int
    size_wh: tuple[int, int]
    thumbnail: np.ndarray
    found: Detections
    is_sure: np.ndarray
    fruit_m: np.ndarray
    """Nx4: position and diameter, or NaN."""


class Step(NamedTuple):
    ids: np.ndarray
    """For each box, its fruit's number, or 0 if that is not counted yet."""
    diameters_m: np.ndarray
    """For each box, over all sightings of its fruit."""
    finished: np.ndarray
    """Counted tracks that have been let go."""
    is_lost: bool
    """The frame has nothing in common with the last."""
    restarted: bool


class Tracker:
    def __init__(self, settings: CountingSettings) -> None:
        self._settings, self._tracks, self._last_id = settings, np.zeros(0, TRACK), 0
        self.reset()

    def reset(self) -> np.ndarray:
        """Start a new count. Returns the counted tracks that were still held."""
        counted, self._tracks = self._tracks[self._tracks["id"] > 0], np.zeros(0, TRACK)
        self.counts: Counter[int] = Counter()
        """By class."""
        self._travel, self._pace, self._frame = np.zeros(2), np.zeros(2), 0
        self._last: Observation | None = None
        self._texture_gain = 1.0
        return counted

    def step(self, seen: Observation) -> Step:
        last = self._last
        restarted = last is not None and (
            seen.stamp_ns < last.stamp_ns - _JUMP_BACK_NS or seen.size_wh != last.size_wh
        )
        finished = self.reset() if restarted else np.zeros(0, TRACK)
        places, sizes = _whole(seen.found.boxes, seen.size_wh)
        before, is_lost = self._travel, self._move(seen, places, sizes)
        near = self._in_view(seen.size_wh, 2 * sizes.max(initial=0))
        rows, found = self._match(near, seen, places, sizes)
        if len(rows):
            expected, _, parallax = expect(self._tracks[rows], self._travel)
            self._travel = self._travel + np.median((places[found] - expected) / parallax, axis=0)
            rows, found = self._match(near, seen, places, sizes)
        self._pace, self._last, self._frame = self._travel - before, seen, self._frame + 1

        is_clear = seen.is_sure & _is_uncovered(seen.found) & self._is_apart(near, places, sizes)
        new = np.setdiff1d(np.flatnonzero(is_clear), found)
        rows = np.concatenate([rows, len(self._tracks) + np.arange(len(new))])
        found = np.concatenate([found, new])
        self._tracks = np.concatenate([self._tracks, np.zeros(len(new), TRACK)])
        tracks, sighted = self._tracks[rows], seen.found[found]
        pace_px = np.hypot(*self._pace)
        learn_places(tracks, self._travel, pace_px, places[found], sizes[found], sighted.scores)
        learn_looks(tracks, seen.stamp_ns, sighted, seen.fruit_m[found])
        tracks["last_frame"] = self._frame
        self._tracks[rows] = tracks
        self._count(rows[is_clear[found]])

        ids, diameters = np.zeros(len(places), int), np.full(len(places), np.nan)
        ids[found], diameters[found] = self._tracks["id"][rows], diameters_of(tracks)
        finished = np.concatenate([finished, self._forget(seen.size_wh)])
        return Step(ids, diameters, finished, is_lost, restarted)

    def _in_view(self, size_wh: tuple[int, int], margin: np.ndarray | float) -> np.ndarray:
        places = expect(self._tracks, self._travel).places
        return np.flatnonzero(((places > -margin) & (places < np.add(size_wh, margin))).all(axis=1))

    def _move(self, seen: Observation, places: np.ndarray, sizes: np.ndarray) -> bool:
        """Advance the travel, and return whether nothing could tell by how much."""
        if self._last is None:
            return False
        shift, view = texture_shift(self._last.thumbnail, seen.thumbnail), np.array(seen.size_wh)
        guess = self._pace if shift is None else shift * view * self._texture_gain
        agreed = None
        if len(places):
            size = float(np.median(sizes))
            # The texture may be that of the next row, which moves less.
            reach = view * 0.6 if shift is None else size + 2 * np.abs(guess)
            known = self._tracks[self._in_view(seen.size_wh, reach + np.abs(guess))]
            expected, _, parallax = expect(known, self._travel)
            offers = ((places[:, None] - expected) / parallax).reshape(-1, 2)
            agreed = agreed_shift(offers, guess, reach, size, is_lost=shift is None)
            if shift is not None and agreed is not None and np.hypot(*guess) > size / 2:
                ratio = np.clip(np.hypot(*agreed) / np.hypot(*guess), 0.5, 2)
                self._texture_gain = float(np.clip(self._texture_gain * ratio**0.3, 0.5, 6))
        if not (is_lost := shift is None and agreed is None):
            self._travel = self._travel + (guess if agreed is None else agreed)
        return is_lost

    def _match(
        self, near: np.ndarray, seen: Observation, places: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest pairing of tracks with boxes, as indices of each."""
        expected, doubts, _ = expect(tracks := self._tracks[near], self._travel)
        # One or two fruit cannot tell the travel from their own parallax.
        doubts = doubts * (1 + _LONE_DOUBT / max(len(places), 1) ** 2)
        misfit = (np.subtract.outer(np.log(tracks["size"]), np.log(sizes)) / _SIZE_NOISE) ** 2
        for axis in (0, 1):
            gaps = np.subtract.outer(expected[:, axis], places[:, axis])
            misfit += (gaps / doubts[:, axis, None]) ** 2
        # A counted fruit comes before a new track beside it, and a sure box before a faint one.
        gain = _GATE**2 - misfit + 4 * (tracks["id"] > 0)[:, None] + 2 * seen.is_sure
        gain[misfit > _GATE**2] = 0
        rows, columns = linear_sum_assignment(gain, maximize=True)
        is_pair = gain[rows, columns] > 0
        return near[rows[is_pair]], columns[is_pair]

    def _is_apart(self, near: np.ndarray, places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        counted = self._tracks[near[self._tracks["id"][near] > 0]]
        gaps = cdist(expect(counted, self._travel).places, places)
        return np.all(gaps > _APART * np.maximum.outer(counted["size"], sizes), axis=0)

    def _count(self, clearly_seen: np.ndarray) -> None:
        tracks, change = self._tracks, np.full(len(self._tracks), -_FADING)
        change[clearly_seen] = 1
        tracks["evidence"] = (tracks["evidence"] + change).clip(min=0)
        is_due = (tracks["id"] == 0) & (tracks["evidence"] > self._settings.min_sightings - 0.5)
        tracks["id"][is_due] = self._last_id + 1 + np.arange(is_due.sum())
        self._last_id += int(is_due.sum())
        self.counts.update(tracks["class_id"][is_due].tolist())

    def _forget(self, size_wh: tuple[int, int]) -> np.ndarray:
        tracks = self._tracks
        views = np.abs(self._travel - tracks["travel"]).max(axis=1) / max(size_wh)
        is_counted, is_far = tracks["id"] > 0, views > self._settings.memory_views + 1
        is_stale = self._frame - tracks["last_frame"] > _UNCOUNTED_FRAMES
        if (is_gone := np.where(is_counted, is_far, is_stale)).any():
            self._tracks = tracks[~is_gone]
        return tracks[is_gone & is_counted]


def _whole(xyxy: np.ndarray, size_wh: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Centres and sizes, taking a fruit that the image's edge cuts to be round."""
    sides = boxes.sizes_wh(xyxy).astype(float)
    sizes = sides.max(axis=1, initial=0)
    outwards = 1.0 * (xyxy[:, 2:] > np.subtract(size_wh, 2)) - (xyxy[:, :2] < 2)
    return boxes.centres(xyxy) + outwards * (sizes[:, None] - sides) / 2, sizes


def _is_uncovered(found: Detections) -> np.ndarray:
    """A detector also draws boxes between the fruit of a cluster. Better boxes cover those."""
    shared = boxes.intersections(found.boxes, found.boxes)
    is_better = np.less.outer(found.scores, found.scores)
    return (shared * is_better).sum(axis=1) < _COVERED * boxes.areas(found.boxes)
