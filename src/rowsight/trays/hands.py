"""The picking hands, and the strokes in which they work through a tray."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from rowsight.settings import Section
from rowsight.trays.grades import MAX_SIDE

MAX_HANDS = 32
Cell = tuple[int, int]
"""Row and column in the image, from 0."""


class Stroke(NamedTuple):
    number: int
    """From 1."""
    row: int
    """From 1, in the order that rows reach the hands."""
    shift: int
    """By how many cells the hands have moved along that row."""
    cells: tuple[Cell | None, ...]
    """What each hand is over; None if that is beside the tray, or an earlier stroke's cell."""
    picks: int
    """Bit 0 is the first hand: 1 picks and 0 skips."""

    def cells_of(self, hands: int) -> list[Cell]:
        return [cell for hand, cell in enumerate(self.cells) if cell and hands >> hand & 1]


class Hands(Section):
    first_edge: Literal["top", "bottom", "left", "right"] = Field(
        description="The side of the image whose cells reach the hands first."
    )
    places: tuple[int, ...] = Field(
        min_length=1, max_length=MAX_HANDS, description="Each hand's cell in a row's first stroke."
    )
    mirrored: bool = Field(False, description="Places count from the image's right, or bottom.")
    deadline_ms: float = Field(
        3000, gt=0, le=60_000, description="From sending a stroke until it must be acknowledged."
    )

    @field_validator("places")
    @classmethod
    def _check_places(cls, places: tuple[int, ...]) -> tuple[int, ...]:
        if min(places) != 1 or max(places) > MAX_SIDE or len(set(places)) < len(places):
            raise ValueError("give each hand a different place, counting from 1")
        return places

    def as_fed(self, cells: np.ndarray) -> np.ndarray:
        """An array of the image's rows and columns, as the hands' rows and places."""
        cells = cells.swapaxes(0, 1) if self.first_edge in ("left", "right") else cells
        return cells[
            :: -1 if self.first_edge in ("bottom", "right") else 1, :: -1 if self.mirrored else 1
        ]

    def plan(self, pick: np.ndarray) -> list[Stroke]:
        """Strokes that bring each cell under one hand. In a row, the hands move on to the first
        cell that none has had. The picks change no stroke's place, so a machine can count them."""
        rows = self.as_fed(np.indices(pick.shape).transpose(1, 2, 0)).tolist()
        strokes: list[Stroke] = []
        for row, cells in enumerate(rows, 1):
            left = {place: (r, c) for place, (r, c) in enumerate(cells, 1)}
            while left:
                shift = min(left) - 1
                under = tuple(left.pop(place + shift, None) for place in self.places)
                picks = sum(1 << hand for hand, cell in enumerate(under) if cell and pick[cell])
                strokes.append(Stroke(len(strokes) + 1, row, shift, under, picks))
        return strokes
