"""One tray, from its trigger until it leaves the hands."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rowsight.trays.events import Alarm
from rowsight.trays.grades import GRADE_NAMES, HEALTHY
from rowsight.trays.hands import Cell, Stroke

State = Literal["waiting", "grading", "refused", "ready", "picking", "finished", "cancelled"]


@dataclass
class Tray:
    """Every field is journalled."""

    serial: int
    """Counts the trays of a journal, whose ids may recur."""
    tray_id: int
    photo: int
    triggered_ns: int
    state: State = "waiting"
    cause: str = ""
    """Why its last photo was refused."""
    text: str = ""
    grades: list[list[int]] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    confirmed: list[int] = field(default_factory=list)
    """For each stroke that was sent, the picks that were acknowledged."""
    closed: int = 0
    """How many of those are acknowledged or overdue."""
    alarms: int = 0

    @property
    def is_queued(self) -> bool:
        return self.state not in ("finished", "cancelled")

    @property
    def is_open(self) -> bool:
        """Whether a stroke waits for its acknowledgement."""
        return self.closed < len(self.confirmed)

    @property
    def refill(self) -> list[Cell]:
        return [(r, c) for r, c in np.argwhere(np.atleast_2d(self.grades) != HEALTHY).tolist()]

    @property
    def picked(self) -> list[Cell]:
        pairs = zip(self.strokes, self.confirmed, strict=False)
        return [cell for stroke, picks in pairs for cell in stroke.cells_of(picks)]

    @property
    def unconfirmed(self) -> list[Cell]:
        """Sent as picks, and not known to have been picked."""
        pairs = zip(self.strokes[: self.closed], self.confirmed, strict=False)
        return [cell for stroke, picks in pairs for cell in stroke.cells_of(stroke.picks & ~picks)]

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(np.ravel(self.grades).astype(int), minlength=len(GRADE_NAMES))
        return dict(zip(GRADE_NAMES, counts.tolist(), strict=True))

    def sound(self, alarm: Alarm, on: object) -> None:
        self.alarms = int(self.alarms | alarm) if on else self.alarms & ~int(alarm)
