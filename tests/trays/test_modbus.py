import time

import psutil
import pytest

from plc import Plc, free_port
from rowsight import RowsightError
from rowsight.actuators import modbus_link
from rowsight.actuators.modbus_link import Registers, Status, serving
from rowsight.trays.events import Answer, Command, Outcome, Request
from tray_helpers import tray_config

PICK = Answer(Outcome.PICK, "", 12, 3, 1, 0x8000_0005)


@pytest.fixture
def link():
    forwarded, port = [], free_port()
    registers = Registers(lambda *request: forwarded.append(request), dry_run=False)
    with serving(registers, str(tray_config().modbus.host), port):
        plc = Plc(port)
        registers.report(Status(True, False, 1, "partial", 70_000, 2, 9, [0, 17, 1599]))
        yield plc, registers, forwarded
        plc.client.close()


def test_the_registers_are_as_the_manual_says(link):
    plc, _, forwarded = link
    assert plc.read(110, 11) == [1, 1, 1, 1, 2, 2, 1, 4464, 0, 9, 3]
    assert plc.refill() == [0, 17, 1599]
    plc.write("acknowledge", 70_000, 4, 0x10002)
    assert forwarded[0][0] == Request(Command.ACKNOWLEDGE, 70_000, 4, 0x10002)
    assert plc.read(100, 10) == [0] * 10
    forwarded[0][1](PICK, 5)
    assert plc.read(100, 10) == [1, 3, 1, 4464, 4, 12, 3, 1, 0x8000, 5]


def test_single_writes_take_effect_with_the_sequence(link):
    plc, _, forwarded = link
    for address, word in ((0, 2), (2, 8), (3, 1), (6, 44)):
        assert not forwarded
        plc.client.write_register(address, word)
    assert [request for request, _ in forwarded] == [Request(Command.STROKE, 8, 1)]


def test_a_write_sent_twice_is_one_request_until_its_answer_is_read(link):
    plc, _, forwarded = link
    plc.write("stroke", 1, 1)
    forwarded[0][1](PICK, 5)
    plc.write("stroke", 1, 1, again=True)
    assert (plc.reply().picks, len(forwarded)) == (PICK.picks, 1)
    plc.write("stroke", 1, 1, again=True)
    assert (plc.read(108, 2), len(forwarded)) == ([0, 0], 2)


def test_picks_vanish_at_their_deadline_and_never_answer_another_request(link):
    plc, _, forwarded = link
    plc.write("stroke", 1, 1)
    plc.write("stroke", 1, 2)
    forwarded[0][1](PICK, 5)
    assert plc.read(100, 10) == [0] * 10
    forwarded[1][1](PICK, -0.001)
    assert plc.reply() == ("expired", 0, 0, 0, 0)


def test_a_silent_node_means_hold(link, monkeypatch):
    plc, registers, forwarded = link
    monkeypatch.setattr(modbus_link, "ANSWER_TIMEOUT_S", 0.01)
    assert plc.ask("stroke", 1, 1).outcome == "no_answer"
    forwarded[0][1](PICK, 5)
    assert plc.reply().picks == 0
    monkeypatch.setattr(modbus_link, "STATUS_TIMEOUT_S", 0.01)
    registers.report(Status(armed=True, hold=False))
    time.sleep(0.02)
    assert plc.status()["flags"] == {"hold", "silent"}
    assert (plc.ask("stroke", 1, 2).outcome, len(forwarded)) == ("no_answer", 1)


def test_only_requests_can_be_written_and_only_from_this_computer(link):
    plc, registers, forwarded = link
    assert plc.client.write_register(108, 63).isError()
    assert plc.client.write_coil(0, True).isError()
    assert plc.client.write_registers(0, [0] * 8).isError()
    plc.client.write_registers(0, [99, 0, 1, 1, 0, 0, 5])
    assert (plc.read(100, 2), forwarded) == ([5, Outcome.INVALID], [])
    listening = [c.laddr for c in psutil.Process().net_connections("tcp") if c.status == "LISTEN"]
    assert [address.ip for address in listening] == ["127.0.0.1"]
    with (
        pytest.raises(RowsightError, match="cannot serve Modbus"),
        serving(registers, *listening[0]),
    ):
        pass
