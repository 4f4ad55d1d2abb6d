"""The queue of trays between the camera and the hands: events in, answers out."""

from collections.abc import Iterable
from typing import NamedTuple

from rowsight.motion import MILLISECOND, SECOND, Now
from rowsight.trays.config import TrayConfig
from rowsight.trays.events import (
    MAX_NUMBER,
    MAX_TRAY_ID,
    Alarm,
    Answer,
    Command,
    Event,
    Frame,
    Graded,
    Outcome,
    Request,
)
from rowsight.trays.grades import HEALTHY
from rowsight.trays.tray import Tray

REMEMBERED_TRAYS = 128
"""Queued and past ones; a late repeat of a past tray's trigger must not photograph another."""

_REPEAT_WINDOW_NS = 30 * SECOND  # later, the same id is more likely another tray than a repeat
CLOCK_SLACK_NS = 10 * MILLISECOND


class Step(NamedTuple):
    changed: list[Tray]
    """To be journalled before the answer is sent."""
    answer: Answer | None = None
    shot: Tray | None = None
    """The tray whose photo a frame is."""


class TrayController:
    """Starts disarmed, with the trays that a journal kept. Its first step closes what was open."""

    def __init__(self, config: TrayConfig, trays: Iterable[Tray] = ()) -> None:
        self._config = config
        self.trays = list(trays)
        self.armed = False
        self._deadlines: dict[int, int] = {}  # by serial, in steady time; none means overdue
        self._changed: dict[int, Tray] = {}
        self._frame_fault = ""

    @property
    def queue(self) -> list[Tray]:
        return [tray for tray in self.trays if tray.is_queued]

    @property
    def refused(self) -> Tray | None:
        """It holds the machine until a new photo of it is graded, or it is cancelled."""
        return next((tray for tray in self.queue if tray.cause), None)

    @property
    def hold(self) -> str:
        """Why no stroke may be made."""
        if tray := self.refused:
            return f"tray {tray.tray_id} is refused: {tray.text}"
        return "" if self.armed else "disarmed"

    @property
    def alarms(self) -> Alarm:
        alarms = Alarm.REFUSED if self.refused else Alarm(0)
        for tray in self.trays:
            alarms |= tray.alarms
        return alarms

    def step(self, event: Event, now: Now) -> Step:
        self._now, self._changed, answer, shot = now, {}, None, None
        self._enforce_deadlines()
        match event:
            case Request():
                answer = self._answer(event)
            case Frame():
                shot = self._claim(event.stamp_ns)
            case Graded():
                self._take_grades(event)
        return Step(list(self._changed.values()), answer, shot)

    def _answer(self, request: Request) -> Answer:
        command = request.command
        if command == Command.DISARM:
            self.armed = False
        elif 0 < request.expires_ns < self._now.ros_ns:
            return Answer(Outcome.EXPIRED, "the request came too late")
        elif command == Command.ARM:
            self.armed = True
        elif command == Command.SILENCE:
            for tray in self.trays:
                if tray.alarms:
                    self._change(tray).alarms = 0
        elif not (0 < request.tray_id <= MAX_TRAY_ID and 0 <= request.number <= MAX_NUMBER):
            return Answer(Outcome.INVALID, f"a tray id is from 1 to {MAX_TRAY_ID}")
        elif command == Command.PHOTOGRAPH:
            return self._photograph(request.tray_id, request.number)
        elif not (named := self._find(request.tray_id)):
            return Answer(Outcome.UNKNOWN_TRAY, f"tray {request.tray_id} has not been photographed")
        elif command == Command.STROKE:
            return self._stroke(named, request.number)
        elif command == Command.ACKNOWLEDGE:
            return self._acknowledge(named, request.number, request.picks)
        elif named.is_queued:
            self._close_stroke(self._change(named))
            named.state = "cancelled"
            named.sound(Alarm.REFILL, False)
        return Answer(Outcome.DONE)

    def _photograph(self, tray_id: int, photo: int) -> Answer:
        """A higher photo number asks for a new photo; the same one only asks what became of it."""
        known = self._find(tray_id)
        if known and photo <= known.photo:
            is_recent = 0 <= self._now.ros_ns - known.triggered_ns <= _REPEAT_WINDOW_NS
            if photo == known.photo and is_recent and known.is_queued:
                return _progress(known)
            return Answer(Outcome.ID_IN_USE, f"tray {tray_id} has had photo {known.photo}")
        if known and known.state == "picking":
            return Answer(Outcome.ID_IN_USE, f"tray {tray_id} is being picked; cancel it first")
        if not (known and known.is_queued) and len(self.queue) >= self._config.queue.max_trays:
            return Answer(Outcome.QUEUE_FULL, f"{len(self.queue)} trays are waiting for the hands")

        for other in self.queue:
            if other.state == "waiting" and other is not known:
                self._refuse(other, "no_frame", f"tray {tray_id} was triggered before a frame came")
        tray = Tray(
            self.trays[-1].serial + 1 if self.trays else 1, tray_id, photo, self._now.ros_ns
        )
        if known and known.is_queued:
            tray.serial, tray.cause, tray.text = known.serial, known.cause, known.text
            self.trays[self.trays.index(known)] = tray
        else:
            self.trays.append(tray)
        if len(self.trays) > REMEMBERED_TRAYS:
            forgotten = next(past for past in self.trays if not past.is_queued)
            self.trays.remove(forgotten)
            self._deadlines.pop(forgotten.serial, None)
        self._frame_fault = "the camera sent none"
        self._allow(
            self._change(tray), self._config.camera.settle_ms + self._config.camera.timeout_ms
        )
        return _progress(tray)

    def _claim(self, stamp_ns: int) -> Tray | None:
        tray = next((tray for tray in self.queue if tray.state == "waiting"), None)
        if tray is None:
            return None
        if (ahead_ns := stamp_ns - self._now.ros_ns) > CLOCK_SLACK_NS:
            self._frame_fault = f"the camera's clock is {ahead_ns / SECOND:.2f} s ahead"
        elif stamp_ns < tray.triggered_ns + self._config.camera.settle_ms * MILLISECOND:
            self._frame_fault = f"the last was stamped {-ahead_ns / SECOND:.2f} s before it came"
        else:
            self._change(tray).state = "grading"
            return tray
        return None

    def _take_grades(self, graded: Graded) -> None:
        tray = self._find(graded.tray_id)
        if tray is None or (tray.state, tray.photo) != ("grading", graded.photo):
            return
        if graded.grades is None:
            self._refuse(tray, graded.cause, graded.text)
            return
        self._change(tray).state, tray.cause, tray.text = "ready", "", ""
        tray.grades, tray.strokes = (
            graded.grades.tolist(),
            self._config.hands.plan(graded.grades == HEALTHY),
        )
        tray.sound(Alarm.REFILL, len(tray.refill) >= self._config.queue.refill_alarm_cells)

    def _stroke(self, tray: Tray, number: int) -> Answer:
        sent, strokes = len(tray.confirmed), len(tray.strokes)
        if 0 < number <= sent:
            return Answer(Outcome.REPEATED, f"stroke {number} has been sent", strokes)
        if not tray.is_queued:
            return Answer(Outcome.UNKNOWN_TRAY, f"tray {tray.tray_id} is {tray.state}")
        if self.hold:
            return Answer(Outcome.HOLD, self.hold)
        if tray is not (first := self.queue[0]):
            return Answer(Outcome.OUT_OF_ORDER, f"tray {first.tray_id} comes first; or cancel it")
        if not strokes:
            return _progress(tray)
        if tray.is_open:
            return Answer(Outcome.WAITING, f"stroke {sent} is not acknowledged", strokes)
        if number != sent + 1:
            return Answer(Outcome.OUT_OF_ORDER, f"stroke {sent + 1} comes next", strokes)
        self._change(tray).state = "picking"
        tray.confirmed.append(0)
        tray.sound(Alarm.REFILL, False)
        stroke, expires_ns = tray.strokes[sent], self._allow(tray, self._config.hands.deadline_ms)
        return Answer(Outcome.PICK, "", strokes, stroke.row, stroke.shift, stroke.picks, expires_ns)

    def _acknowledge(self, tray: Tray, number: int, picks: int) -> Answer:
        """A late one still confirms its picks."""
        if not 0 < number <= len(tray.confirmed):
            return Answer(Outcome.OUT_OF_ORDER, f"stroke {number} has not been sent")
        if picks & ~tray.strokes[number - 1].picks:
            return Answer(Outcome.INVALID, f"stroke {number} had no such picks")
        if picks & ~tray.confirmed[number - 1]:
            self._change(tray).confirmed[number - 1] |= picks
            tray.sound(Alarm.UNCONFIRMED, tray.alarms & Alarm.UNCONFIRMED and tray.unconfirmed)
        if number > tray.closed:
            self._close_stroke(tray)
        return Answer(Outcome.DONE, strokes=len(tray.strokes))

    def _close_stroke(self, tray: Tray) -> None:
        if not tray.is_open:
            return
        if tray.strokes[tray.closed].picks & ~tray.confirmed[-1]:
            tray.sound(Alarm.UNCONFIRMED, True)
        self._change(tray).closed += 1
        if tray.closed == len(tray.strokes):
            tray.state = "finished"

    def _enforce_deadlines(self) -> None:
        for tray in self.queue:
            if self._now.steady_ns <= self._deadlines.get(tray.serial, -1):
                continue
            self._close_stroke(tray)
            if tray.state in ("waiting", "grading"):
                late = f"no frame since the trigger: {self._frame_fault}"
                late = "grading took too long" if tray.state == "grading" else late
                restarted = tray.serial not in self._deadlines
                self._refuse(tray, "no_frame", "the node was restarted" if restarted else late)

    def _allow(self, tray: Tray, milliseconds: float) -> int:
        """Set a tray's deadline, and return it in ROS time."""
        span_ns = round(milliseconds * MILLISECOND)
        self._deadlines[tray.serial] = self._now.steady_ns + span_ns
        return self._now.ros_ns + span_ns

    def _refuse(self, tray: Tray, cause: str, text: str) -> None:
        self._change(tray).state, tray.cause, tray.text = "refused", cause, text

    def _find(self, tray_id: int) -> Tray | None:
        return next((tray for tray in reversed(self.trays) if tray.tray_id == tray_id), None)

    def _change(self, tray: Tray) -> Tray:
        self._changed[tray.serial] = tray
        return tray


def _progress(tray: Tray) -> Answer:
    if tray.state == "refused":
        return Answer(Outcome.REFUSED, tray.text)
    return Answer(Outcome.DONE if tray.strokes else Outcome.WAITING, strokes=len(tray.strokes))
