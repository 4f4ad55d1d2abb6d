"""Which frames to keep: the doubtful ones, and those that are unlike the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rowsight.camera import likeness
from rowsight.recordings.captures import Note

_BASE_DOUBT, _BASE_DISTANCE = 0.1, 0.02  # so that either merit counts without the other
_KEPT_BONUS = 1.1  # a frame is not written for a slight gain


@dataclass(eq=False)
class Candidate:
    doubt: float
    look: np.ndarray
    """Its colours and what the model found, which stay the same as the view moves along."""
    pattern: np.ndarray
    place: complex | None = None
    """In this run's odom."""
    view_m: float = 0
    size_bytes: int = 0
    name: str = ""

    @classmethod
    def of(cls, note: Note) -> "Candidate":
        small = np.frombuffer(note.thumbnail, np.uint8).reshape(*likeness.THUMBNAIL_WH[::-1], 3)
        colours = np.sqrt(small.reshape(-1, 3) / 255)
        look = np.concatenate([np.sqrt(note.shares), colours.mean(0), 2 * colours.std(0)])
        return cls(note.doubt, look, likeness.pattern(small))

    def shows_the_same_as(self, other: "Candidate") -> bool:
        here, there = self.place, other.place
        if here is not None and there is not None and abs(here - there) < self.view_m:
            return True
        return bool(self.pattern @ other.pattern > likeness.SAME_VIEW)


def displaced(
    new: Candidate, kept: Sequence[Candidate], most_frames: int, most_bytes: float = math.inf
) -> list[Candidate] | None:
    """The frames that must go to make room for a new one, or None if it is not worth that."""
    losers = [old for old in kept if new.shows_the_same_as(old)]
    if losers and new.doubt <= _KEPT_BONUS * sum(old.doubt for old in losers):
        return None
    rest = [new, *(old for old in kept if old not in losers)]
    while len(rest) > most_frames or sum(frame.size_bytes for frame in rest) > most_bytes:
        worth = _worth(rest)
        worth[1:] *= _KEPT_BONUS
        if (least := int(worth.argmin())) == 0:
            return None
        losers.append(rest.pop(least))
    return losers


def _worth(frames: Sequence[Candidate]) -> np.ndarray:
    """Each one's doubt, times its distance from the most similar other."""
    looks = np.array([frame.look for frame in frames])
    distances = np.linalg.norm(looks[:, None] - looks, axis=2)
    np.fill_diagonal(distances, np.inf)
    doubts = np.array([frame.doubt for frame in frames])
    return (_BASE_DOUBT + doubts) * (_BASE_DISTANCE + distances.min(axis=1))
