"""Following each fruit as the camera moves along a row, so that it counts once.

The tracker keeps a map with no need of odometry. `travel` is how far the picture has moved since
the start, in pixels. A fruit moves by that times its own `parallax`, which is larger for a near
one. So a fruit has a predicted place however long it has been hidden or out of view, and the
fruit in view tell the travel in turn.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.optimize import linear_sum_assignment

from rowsight.motion import SECOND
from rowsight.orchard import boxes
from rowsight.orchard.boxes import Detections
from rowsight.orchard.travel import agreed_shift, texture_shift
from rowsight.settings import Section

TRACK = np.dtype(
    [
        ("id", int),  # 0 until it is counted
        ("class_id", int),
        ("sightings", int),  # with a sure score
        ("last_frame", int),
        ("size", float),
        ("weight", float),  # of the sightings, for these means and sums:
        ("place", float, 2),
        ("travel", float, 2),
        ("travel_squares", float),
        ("products", float),
        ("stamp_ns", int),  # of its best sighting, as are the next three
        ("score", float),
        ("box", float, 4),
        ("position_m", float, 3),
        ("diameter_sum", float),
        ("diameter_weight", float),
    ]
)

_JUMP_BACK_NS = SECOND
_PARALLAX_SPREAD = 0.13  # of a new fruit: a crown's depth against its distance
_NOISE = 0.16  # of a box's centre, in fruit sizes
_DRIFT = 0.03  # of the travel, as a share of it
_GATE = 3.5  # standard deviations
_MEMORY = 0.9  # the weight that a sighting keeps at the next
_UNCOUNTED_FRAMES = 15
_COVERED = 0.6


class CountingSettings(Section):
    min_sightings: int = Field(
        3, ge=1, le=100, description="A fruit counts once it has been seen in this many frames."
    )
    memory_views: float = Field(
        20, ge=1, le=1000, description="How far the camera may go back, in widths of its view."
    )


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
        last, finished = self._last, np.zeros(0, TRACK)
        restarted = last is not None and (
            seen.stamp_ns < last.stamp_ns - _JUMP_BACK_NS or seen.size_wh != last.size_wh
        )
        if restarted:
            finished = self.reset()
        self._frame += 1
        places, sizes = _whole(seen.found.boxes, seen.size_wh)
        before, is_lost = self._travel, self._move(seen, places, sizes)
        tracks, found = self._match(seen, places, sizes)
        if len(tracks):
            self._travel = self._travel + self._remainder(tracks, places[found])
            tracks, found = self._match(seen, places, sizes)
        self._pace, self._last = self._travel - before, seen

        new = _unexplained(seen, found)
        tracks = np.concatenate([tracks, len(self._tracks) + np.arange(len(new))])
        found = np.concatenate([found, new])
        self._tracks = np.concatenate([self._tracks, np.zeros(len(new), TRACK)])
        updated = self._tracks[tracks] = self._update(
            self._tracks[tracks], seen, found, places, sizes
        )
        ids, diameters = np.zeros(len(places), int), np.full(len(places), np.nan)
        ids[found], diameters[found] = updated["id"], diameters_of(updated)
        return Step(
            ids, diameters, np.concatenate([finished, self._forget(seen)]), is_lost, restarted
        )

    def _predict(self, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each track's place, its doubt along x and y, and its parallax, by ridge regression."""
        noise, away = _NOISE * tracks["size"], self._travel - tracks["travel"]
        prior = (noise / _PARALLAX_SPREAD) ** 2
        parallax = ((tracks["products"] + prior) / (tracks["travel_squares"] + prior)).clip(0.3, 3)
        reach = away**2 / (tracks["travel_squares"] + prior)[:, None]
        doubt = noise[:, None] * np.sqrt(1 + 0.3 / tracks["weight"][:, None] + reach)
        return tracks["place"] + parallax[:, None] * away, np.hypot(doubt, _DRIFT * away), parallax

    def _in_view(self, size_wh: tuple[int, int], margin: np.ndarray | float) -> np.ndarray:
        places = self._predict(self._tracks)[0]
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
            expected, _, parallax = self._predict(known)
            offers = ((places[:, None] - expected) / parallax[:, None]).reshape(-1, 2)
            agreed = agreed_shift(offers, guess, reach, size, is_lost=shift is None)
            if shift is not None and agreed is not None and np.hypot(*guess) > size / 2:
                ratio = np.clip(np.hypot(*agreed) / np.hypot(*guess), 0.5, 2)
                self._texture_gain = float(np.clip(self._texture_gain * ratio**0.3, 0.5, 6))
        is_lost = shift is None and agreed is None
        self._travel = self._travel + (guess if agreed is None else agreed) * (not is_lost)
        return is_lost

    def _match(
        self, seen: Observation, places: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest pairing of tracks with boxes, as indices of each."""
        near = self._in_view(seen.size_wh, 2 * sizes.max(initial=0))
        tracks = self._tracks[near]
        expected, doubt, _ = self._predict(tracks)
        across, down = (
            (np.subtract.outer(expected[:, n], places[:, n]) / doubt[:, n, None]) ** 2
            for n in (0, 1)
        )
        growth = np.subtract.outer(np.log(tracks["size"]), np.log(sizes))
        misfit = across + down + (growth / 0.35) ** 2
        # A counted fruit comes before a new track beside it, and a sure box before a faint one.
        gain = _GATE**2 - misfit + 4 * (tracks["id"] > 0)[:, None] + 2 * seen.is_sure
        gain[misfit > _GATE**2] = 0
        rows, columns = linear_sum_assignment(gain, maximize=True)
        is_pair = gain[rows, columns] > 0
        return near[rows[is_pair]], columns[is_pair]

    def _remainder(self, tracks: np.ndarray, places: np.ndarray) -> np.ndarray:
        expected, _, parallax = self._predict(self._tracks[tracks])
        return np.median((places - expected) / parallax[:, None], axis=0)

    def _update(
        self,
        tracks: np.ndarray,
        seen: Observation,
        found: np.ndarray,
        places: np.ndarray,
        sizes: np.ndarray,
    ) -> np.ndarray:
        scores, fruit_m = seen.found.scores[found], seen.fruit_m[found]
        away, moved = self._travel - tracks["travel"], places[found] - tracks["place"]
        # A standing camera must not wear away what was learnt of the parallax.
        kept = np.where(np.hypot(*self._pace) > _NOISE * sizes[found], _MEMORY, 1)
        earlier, weight = np.minimum(tracks["weight"], 10) * kept, (scores / 0.7).clip(0.1, 1)
        share = weight / (earlier + weight)
        tracks["travel_squares"] = kept * tracks["travel_squares"] + earlier * share * (
            away**2
        ).sum(1)
        tracks["products"] = kept * tracks["products"] + earlier * share * (away * moved).sum(1)
        tracks["travel"] += share[:, None] * away
        tracks["place"] += share[:, None] * moved
        tracks["size"] += share * (sizes[found] - tracks["size"])
        tracks["weight"], tracks["last_frame"] = earlier + weight, self._frame
        tracks["sightings"] += seen.is_sure[found]

        trust = np.where(np.isnan(fruit_m[:, 3]), 0, scores.astype(float) ** 8)
        tracks["diameter_sum"] += trust * np.nan_to_num(fruit_m[:, 3])
        tracks["diameter_weight"] += trust
        is_best = scores > tracks["score"]
        best = {"score": scores, "box": seen.found.boxes[found], "position_m": fruit_m[:, :3]}
        for key, values in best.items():
            tracks[key][is_best] = values[is_best]
        tracks["stamp_ns"][is_best] = seen.stamp_ns
        is_new = tracks["id"] == 0
        tracks["class_id"][is_best & is_new] = seen.found.class_ids[found][is_best & is_new]

        due = np.flatnonzero(is_new & (tracks["sightings"] >= self._settings.min_sightings))
        tracks["id"][due] = self._last_id + 1 + np.arange(len(due))
        self._last_id += len(due)
        self.counts.update(tracks["class_id"][due].tolist())
        return tracks

    def _forget(self, seen: Observation) -> np.ndarray:
        tracks = self._tracks
        views = np.abs(self._travel - tracks["travel"]).max(axis=1) / max(seen.size_wh)
        is_counted, is_far = tracks["id"] > 0, views > self._settings.memory_views + 1
        is_stale = self._frame - tracks["last_frame"] > _UNCOUNTED_FRAMES
        if (is_gone := np.where(is_counted, is_far, is_stale)).any():
            self._tracks = tracks[~is_gone]
        return tracks[is_gone & is_counted]


def diameters_of(tracks: np.ndarray) -> np.ndarray:
    weights = tracks["diameter_weight"]
    return tracks["diameter_sum"] / np.where(weights > 0, weights, np.nan)


def _whole(xyxy: np.ndarray, size_wh: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Centres and sizes, taking a fruit that the image's edge cuts to be round."""
    sides = boxes.sizes_wh(xyxy).astype(float)
    sizes = sides.max(axis=1, initial=0)
    outwards = 1.0 * (xyxy[:, 2:] > np.subtract(size_wh, 2)) - (xyxy[:, :2] < 2)
    return boxes.centres(xyxy) + outwards * (sizes[:, None] - sides) / 2, sizes


def _unexplained(seen: Observation, matched: np.ndarray) -> np.ndarray:
    """The sure boxes that no track took, and that are no part of a box that one did."""
    xyxy = seen.found.boxes
    free = np.setdiff1d(np.flatnonzero(seen.is_sure), matched)
    smaller = np.minimum.outer(boxes.areas(xyxy[free]), boxes.areas(xyxy[matched]))
    return free[(boxes.intersections(xyxy[free], xyxy[matched]) < _COVERED * smaller).all(axis=1)]
