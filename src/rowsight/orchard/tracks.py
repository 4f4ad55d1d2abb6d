"""What is known of each fruit, as rows of one array.

`travel` is how far the picture has moved since the start, in pixels. A fruit moves by that times
its own `parallax`, which is larger for a near one, and is fitted to its recent sightings.
"""

from typing import NamedTuple

import numpy as np

from rowsight.orchard.boxes import Detections

TRACK = np.dtype(
    [
        ("id", int),  # 0 until it is counted
        ("class_id", int),
        ("evidence", float),  # its clear sightings, less a little for each frame without one
        ("last_frame", int),
        ("weight", float),  # of the sightings, for the next five means and sums
        ("size", float),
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

_PARALLAX_SPREAD = 0.13  # of a new fruit: a crown's depth against its distance
_NOISE = 0.16  # of a box's centre, in fruit sizes
_DRIFT = 0.03  # of the travel, as a share of it
_MEMORY = 0.9  # the weight that a sighting keeps at the next
_MAX_WEIGHT, _GOOD_SCORE = 10, 0.7


class Expectation(NamedTuple):
    places: np.ndarray
    doubts: np.ndarray
    """Standard deviations along x and y."""
    parallax: np.ndarray
    """Nx1."""


def expect(tracks: np.ndarray, travel: np.ndarray) -> Expectation:
    """By ridge regression of place on travel, drawn towards a parallax of 1."""
    noise, away = _NOISE * tracks["size"][:, None], travel - tracks["travel"]
    prior = (noise / _PARALLAX_SPREAD) ** 2
    spread = tracks["travel_squares"][:, None] + prior
    parallax = ((tracks["products"][:, None] + prior) / spread).clip(0.3, 3)
    doubts = noise * np.sqrt(1 + 0.3 / tracks["weight"][:, None] + away**2 / spread)
    return Expectation(tracks["place"] + parallax * away, np.hypot(doubts, _DRIFT * away), parallax)


def learn_places(
    tracks: np.ndarray,
    travel: np.ndarray,
    pace_px: float,
    places: np.ndarray,
    sizes: np.ndarray,
    scores: np.ndarray,
) -> None:
    away, moved = travel - tracks["travel"], places - tracks["place"]
    # A standing camera must not wear away what was learnt of the parallax.
    kept = np.where(pace_px > _NOISE * sizes, _MEMORY, 1)
    earlier = np.minimum(tracks["weight"], _MAX_WEIGHT) * kept
    tracks["weight"] = earlier + (scores / _GOOD_SCORE).clip(0.1, 1)
    share = 1 - earlier / tracks["weight"]
    for key, other in (("travel_squares", away), ("products", moved)):
        tracks[key] = kept * tracks[key] + earlier * share * (away * other).sum(axis=1)
    tracks["travel"] += share[:, None] * away
    tracks["place"] += share[:, None] * moved
    tracks["size"] += share * (sizes - tracks["size"])


def learn_looks(tracks: np.ndarray, stamp_ns: int, found: Detections, fruit_m: np.ndarray) -> None:
    """A high score means a fruit in plain view, so it weighs far more in the diameter."""
    trust = np.where(np.isnan(fruit_m[:, 3]), 0, found.scores.astype(float) ** 8)
    tracks["diameter_sum"] += trust * np.nan_to_num(fruit_m[:, 3])
    tracks["diameter_weight"] += trust
    is_best = found.scores > tracks["score"]
    best = {"score": found.scores, "box": found.boxes, "position_m": fruit_m[:, :3]}
    for key, values in best.items():
        tracks[key][is_best] = values[is_best]
    tracks["stamp_ns"][is_best] = stamp_ns
    is_open = is_best & (tracks["id"] == 0)
    tracks["class_id"][is_open] = found.class_ids[is_open]


def diameters_of(tracks: np.ndarray) -> np.ndarray:
    weights = tracks["diameter_weight"]
    return tracks["diameter_sum"] / np.where(weights > 0, weights, np.nan)
