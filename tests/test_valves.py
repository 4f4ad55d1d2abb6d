import time
from contextlib import closing

import can
import pytest

from helpers import MS, T0, config, config_file, rowsight
from rowsight import RowsightError
from rowsight.actuators import can_link
from rowsight.actuators.gate import Gate
from rowsight.motion import Now
from rowsight.simulation.valve_controller import SimulatedValveController
from rowsight.weeding.schedule import Pulse, Schedule
from rowsight.workflows.valves import open_valves, wait_until_ready

REAL = {
    "calibration": None,
    "valves": {"interface": "virtual", "channel": "test"},
    "boom": {"nozzles_y_mm": list(range(0, 1000, 25))},
}


@pytest.fixture
def valves():
    with (
        can.Bus("test", "virtual") as bus,
        closing(SimulatedValveController(bus, 40)) as controller,
    ):
        yield controller


def schedule(number=1, at_ms=0, nozzle=3):
    stamp_ns = T0 + at_ms * MS
    pulses = (Pulse(nozzle, stamp_ns + 10 * MS, stamp_ns + 900 * MS),)
    return Schedule(number, stamp_ns, stamp_ns + 500 * MS, "working", 0, pulses)


def at(ms, ros_ms=None):
    return Now(T0 + (ms if ros_ms is None else ros_ms) * MS, ms * MS)


@pytest.fixture
def gate():
    made = Gate(18, 100 * MS, real_time=True)
    made.offer(made.ticket, schedule(), at(0))
    return made


def test_a_pulse_ends_before_the_heartbeat_timeout_whatever_its_schedule_says(gate):
    assert gate.pulses == [Pulse(3, 10 * MS, 95 * MS)]


def test_old_repeated_and_foreign_commands_change_nothing(gate):
    ticket, pulses = gate.ticket, gate.pulses
    for sent in (
        (ticket, schedule(1, 5)),
        (ticket, schedule(9, -200)),
        (7, schedule(9, 5)),
        (0, schedule(9, -200)),
    ):
        gate.offer(*sent, at(5))
    assert (gate.ticket, gate.pulses) == (ticket, pulses)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda gate: gate.offer(gate.ticket, schedule(2, 101), at(101)), "no heartbeat"),
        (lambda gate: gate.offer(0, schedule(2, 5), at(5)), "disarmed"),
        (lambda gate: gate.offer(gate.ticket, schedule(2, 5, nozzle=18), at(5)), "more nozzles"),
        (lambda gate: gate.check(at(5, ros_ms=40), ""), "time jumped"),
        (lambda gate: gate.check(at(5), "bus off"), "bus off"),
    ],
)
def test_a_fault_closes_the_gate_to_the_old_ticket(gate, fault, cause):
    ticket = gate.ticket
    fault(gate)
    gate.offer(ticket, schedule(3, 102), at(102))
    assert not gate.pulses
    assert cause in gate.last_trip


def test_a_command_frame_has_the_documented_bytes():
    frame = can_link.encode("Command", 1, Open=0b101, HoldMs=50, DeadlineMs=0x010203)
    assert (frame.arbitration_id, bytes(frame.data).hex()) == (0x201, "0500000032030201")
    assert can_link.decode(frame, "Status") is None
    assert can_link.clock_difference(5, can_link.CLOCK_WRAP_MS - 5) == 10


def test_a_frame_opens_a_valve_only_for_its_stated_time_and_not_when_late(valves):
    clock_ms = time.monotonic_ns() // MS
    with can.Bus("test", "virtual") as bus:
        for bits, ahead_ms in ((1, -5), (2, 5000)):
            deadline = (clock_ms + ahead_ms) % can_link.CLOCK_WRAP_MS
            bus.send(can_link.encode("Command", 0, Open=bits, HoldMs=30, DeadlineMs=deadline))
        time.sleep(0.3)
    [(nozzle, open_ns, close_ns)] = valves.pulses
    assert (nozzle, close_ns - open_ns) == (1, 30 * MS)


def test_the_pulse_command_opens_one_nozzle_on_any_bank(valves, tmp_path):
    assert rowsight("pulse", 37, "--ms", 300, "--config", config_file(tmp_path, **REAL)) == 0
    time.sleep(0.1)
    assert {pulse.nozzle for pulse in valves.pulses} == {37}
    assert 150 * MS < sum(pulse.close_ns - pulse.open_ns for pulse in valves.pulses) <= 305 * MS
    assert not valves.opened_ns


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"calibration": {"simulated": True}}, [0], "calibration.simulated is set"),
        ({"valves": None}, [0], "no valves section"),
        ({"valves": {"interface": "nonesuch", "channel": "x"}}, [0], "cannot open nonesuch"),
        ({"valves": {"interface": "virtual", "channel": "empty"}}, [0], "controller 0 is silent"),
        ({}, [40], "no nozzle 40"),
        ({}, [0, "--dry-run"], ""),
    ],
)
def test_when_the_pulse_command_reaches_no_valve(valves, tmp_path, capsys, changes, options, cause):
    path = config_file(tmp_path, **REAL | changes)
    assert rowsight("pulse", *options, "--config", path) == bool(cause)
    assert cause in capsys.readouterr().err
    assert not valves.pulses


def test_one_process_owns_a_bus_and_hears_of_a_controllers_fault(valves):
    with open_valves(config(**REAL), dry_run=False) as driver:
        wait_until_ready(driver)
        with pytest.raises(RowsightError, match="another Rowsight process"):
            open_valves(config(**REAL), dry_run=False).__enter__()
        valves.fault_code = 4
        time.sleep(0.2)
        assert driver.link.fault == "valve controller 0 reports fault 4"
