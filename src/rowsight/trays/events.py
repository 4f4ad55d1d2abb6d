"""What the tray controller is told, and what it answers. The numbers are those on Modbus."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag

import numpy as np

MAX_TRAY_ID, MAX_NUMBER = 2**32 - 1, 2**16 - 1


class Command(IntEnum):
    PHOTOGRAPH = 1
    STROKE = 2
    ACKNOWLEDGE = 3
    CANCEL = 4
    SILENCE = 5
    ARM = 6
    DISARM = 7


class Outcome(IntEnum):
    DONE = 1
    WAITING = 2
    PICK = 3
    """The only outcome that comes with picks, and each stroke has it once."""
    REPEATED = 4
    HOLD = 5
    REFUSED = 6
    UNKNOWN_TRAY = 7
    OUT_OF_ORDER = 8
    ID_IN_USE = 9
    QUEUE_FULL = 10
    EXPIRED = 11
    INVALID = 12
    NO_ANSWER = 13


class Alarm(IntFlag):
    REFILL = 1
    REFUSED = 2
    UNCONFIRMED = 4


CAUSES = (
    "",
    "missing",
    "partial",
    "wrong_size",
    "misplaced",
    "blind",
    "bad_image",
    "no_frame",
    "error",
)
"""Why a tray is refused, by number."""


@dataclass(frozen=True)
class Request:
    command: Command
    tray_id: int = 0
    number: int = 0
    """Of the photo or the stroke."""
    picks: int = 0
    """In an acknowledgement, the hands that did pick."""
    expires_ns: int = 0
    """When the sender gives up; 0 for never."""


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    text: str = ""
    strokes: int = 0
    row: int = 0
    shift: int = 0
    picks: int = 0
    expires_ns: int = 0


@dataclass(frozen=True)
class Frame:
    stamp_ns: int


@dataclass(frozen=True)
class Graded:
    """What became of a photo: grades, or the cause of its refusal."""

    tray_id: int
    photo: int
    grades: np.ndarray | None = None
    cause: str = ""
    text: str = ""


@dataclass(frozen=True)
class Tick:
    pass


Event = Request | Frame | Graded | Tick
