import copy
import shutil
import sqlite3
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import MS, T0
from rowsight import RowsightError
from rowsight.motion import Now
from rowsight.recordings.journal import open_journal
from rowsight.trays.controller import REMEMBERED_TRAYS, TrayController
from rowsight.trays.events import Alarm, Command, Frame, Graded, Outcome, Request, Tick
from rowsight.trays.grades import EMPTY, HEALTHY, UNKNOWN, WEAK
from tray_helpers import tray_config

SMALL = {"tray": {"rows": 2, "columns": 3}, "hands": {"places": [1, 2, 3]}}
GRADES = np.array([[HEALTHY, WEAK, HEALTHY], [EMPTY, HEALTHY, UNKNOWN]], np.uint8)


class Machine:
    def __init__(self, **changes):
        self.config, self.ns, self.saved = tray_config(**SMALL | changes), T0, {}
        self.restart()
        self.ask("arm")

    def restart(self):
        self.controller = TrayController(self.config, copy.deepcopy([*self.saved.values()]))

    def step(self, event, after_ms=0):
        self.ns += after_ms * MS
        step = self.controller.step(event, Now(self.ns, self.ns - T0))
        self.saved |= {tray.serial: copy.deepcopy(tray) for tray in step.changed}
        return step

    def ask(self, command, *details, after_ms=0):
        self.answer = self.step(Request(Command[command.upper()], *details), after_ms).answer
        return self.answer.outcome.name.lower()

    def frame(self):
        return self.step(Frame(self.ns + 30 * MS), 30).shot

    def load(self, tray_id, grades=GRADES, photo=0):
        assert self.ask("photograph", tray_id, photo) == "waiting"
        assert self.frame().tray_id == tray_id
        self.step(Graded(tray_id, photo, grades, "partial", "it is partly in view"))

    def pick(self, tray_id):
        made = []
        for number in (1, 2):
            assert self.ask("stroke", tray_id, number) == "pick"
            made.append(self.answer.picks)
            assert self.ask("acknowledge", tray_id, number, made[-1]) == "done"
        return made


@pytest.fixture
def machine():
    return Machine()


def test_trays_are_picked_in_order_by_their_own_plans(machine):
    machine.load(7)
    machine.load(3, GRADES[::-1])
    assert machine.ask("stroke", 3, 1) == "out_of_order"
    assert machine.ask("stroke", 7, 2) == "out_of_order"
    assert machine.ask("stroke", 9, 1) == "unknown_tray"
    assert (machine.pick(7), machine.pick(3)) == ([0b101, 0b010], [0b010, 0b101])
    assert not machine.controller.queue


def test_it_starts_disarmed(machine):
    machine.restart()
    machine.load(1)
    assert (machine.ask("stroke", 1, 1), machine.answer.text) == ("hold", "disarmed")


@pytest.mark.parametrize(
    ("stamp_ms", "cause"), [(19, "stamped 0.08 s before it came"), (5000, "clock is 4.90 s ahead")]
)
def test_only_a_frame_from_after_the_trigger_counts(machine, stamp_ms, cause):
    assert machine.frame() is None
    machine.ask("photograph", 1)
    assert machine.step(Frame(machine.ns + stamp_ms * MS), 100).shot is None
    assert machine.ask("photograph", 1, after_ms=5000) == "refused"
    assert cause in machine.answer.text


def test_a_tray_that_left_before_its_frame_does_not_get_the_next_ones(machine):
    machine.ask("photograph", 1)
    machine.load(2)
    assert machine.ask("photograph", 1) == "refused"


def test_a_repeated_trigger_takes_no_photo(machine):
    machine.load(1)
    assert machine.ask("photograph", 1) == "done"
    assert machine.ask("photograph", 1, after_ms=31_000) == "id_in_use"  # a PLC that counts anew
    machine.pick(1)
    assert machine.ask("photograph", 1) == "id_in_use"
    assert machine.frame() is None


def test_a_new_photo_replaces_an_unstarted_plan_and_ends_the_refill_alarm(machine):
    machine.load(1)
    assert machine.controller.alarms == Alarm.REFILL
    assert machine.controller.queue[0].refill == [(0, 1), (1, 0), (1, 2)]
    machine.load(2, GRADES * 0)
    machine.load(1, GRADES * 0, photo=1)
    machine.step(Graded(1, 0, GRADES))
    assert not machine.controller.alarms
    assert (machine.ask("stroke", 1, 1), machine.answer.picks) == ("pick", 0b111)
    assert machine.ask("photograph", 1, 2) == "id_in_use"


@pytest.mark.parametrize("remedy", ["photo", "cancel"])
def test_a_refused_tray_holds_the_machine_until_it_is_dealt_with(machine, remedy):
    machine.load(1)
    machine.load(2, None)
    machine.ask("silence")
    machine.ask("photograph", 2, 1)
    assert machine.ask("stroke", 1, 1) == "hold"
    assert machine.answer.text == "tray 2 is refused: it is partly in view"
    assert machine.controller.alarms == Alarm.REFUSED
    machine.load(2, photo=1) if remedy == "photo" else machine.ask("cancel", 2)
    assert machine.pick(1) == [0b101, 0b010]


def test_a_stroke_is_sent_once_and_unconfirmed_until_acknowledged(machine):
    machine.load(1)
    assert machine.ask("stroke", 1, 1) == "pick"
    assert (machine.ask("stroke", 1, 1), machine.answer.picks) == ("repeated", 0)
    assert machine.ask("stroke", 1, 2) == "waiting"
    assert machine.ask("stroke", 1, 2, after_ms=3001) == "pick"
    tray = machine.controller.queue[0]
    assert (machine.controller.alarms, tray.unconfirmed) == (Alarm.UNCONFIRMED, [(0, 0), (0, 2)])
    assert machine.ask("acknowledge", 1, 1, 0b111) == "invalid"
    assert machine.ask("acknowledge", 1, 1, 0b101) == "done"
    assert (machine.controller.alarms, tray.unconfirmed) == (0, [])


def test_a_late_request_is_not_carried_out(machine):
    assert machine.ask("photograph", 1, 0, 0, machine.ns + MS, after_ms=2) == "expired"
    assert machine.ask("photograph", 0) == "invalid"
    assert not machine.controller.queue


def test_the_queue_and_the_memory_of_past_trays_are_bounded():
    machine = Machine(queue={"max_trays": 2})
    machine.load(1)
    for tray_id in range(2, REMEMBERED_TRAYS + 20):
        machine.load(tray_id)
        assert machine.ask("photograph", 9999) == "queue_full"
        machine.ask("cancel", tray_id)
    assert len(machine.controller.trays) == REMEMBERED_TRAYS
    assert machine.pick(1) == [0b101, 0b010]


ACTIONS = ["photograph", "frame", "stroke", "stroke", "acknowledge", "cancel", "wait", "restart"]


@given(
    st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(1, 2), st.integers(0, 2)), min_size=40)
)
def test_no_order_of_events_sends_a_pick_twice_or_loses_one(actions):
    machine, sent = Machine(), Counter()
    plans = {1: GRADES, 2: GRADES[::-1]}
    machine.load(1)
    for action, tray_id, number in actions:
        if action == "frame" and (tray := machine.frame()):
            machine.step(Graded(tray.tray_id, tray.photo, plans[tray.tray_id]))
        elif action == "restart":
            machine.restart()
            machine.ask("arm")
        elif action in ("wait", "frame"):
            machine.step(Tick(), 2000)
        elif machine.ask(action, tray_id, number) == "pick":
            serial = machine.controller.queue[0].serial
            hands = [hand for hand in range(3) if machine.answer.picks >> hand & 1]
            assert hands == np.flatnonzero(plans[tray_id][number - 1] == HEALTHY).tolist()
            sent.update((serial, (number - 1, hand)) for hand in hands)
        else:
            assert machine.answer.outcome == Outcome.PICK or not machine.answer.picks
    machine.restart()
    machine.step(Tick())
    reported = [
        (t.serial, cell) for t in machine.controller.trays for cell in t.picked + t.unconfirmed
    ]
    assert sent == Counter(set(sent)) == Counter(reported)


def test_a_journal_of_version_1_resumes_after_its_last_stroke(tmp_path):
    shutil.copy(
        Path(__file__).parents[1] / "released/journal-1.sqlite", tmp_path / "journal.sqlite"
    )
    machine = Machine(records_folder=str(tmp_path))
    with open_journal(machine.config) as journal:
        machine.controller = TrayController(machine.config, journal.trays)
    machine.ask("arm")
    assert machine.controller.queue[0].unconfirmed == [(0, 0), (0, 2)]
    assert [machine.ask("stroke", 5, number) for number in (1, 2)] == ["repeated", "pick"]
    with (
        pytest.raises(RowsightError, match="tray 5 was planned for other hands"),
        open_journal(Machine(records_folder=str(tmp_path), hands={"places": [3, 2, 1]}).config),
    ):
        pass


def test_a_journal_that_is_in_use_damaged_or_newer_is_refused_and_kept(tmp_path):
    config, path = tray_config(records_folder=str(tmp_path)), tmp_path / "journal.sqlite"

    def refusal():
        with pytest.raises(RowsightError) as error, open_journal(config):
            pass
        return str(error.value)

    with open_journal(config):
        assert "another tray node" in refusal()
    (connection := sqlite3.connect(path)).execute("PRAGMA user_version = 2")
    connection.close()
    assert "a newer Rowsight" in refusal()
    path.write_bytes(b"not a database" * 100)
    assert "cannot be read" in refusal()
    assert path.read_bytes() == b"not a database" * 100
