"""The tray node and the Modbus bridge as processes on real DDS, driven by a real Modbus client."""

import random
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import ExitStack

import numpy as np
import pytest

from helpers import table
from plc import Plc, until

pytest.importorskip("rowsight_msgs", reason="run with scripts/ros/run.sh, after make setup")


from ros.swapping import set_model
from ros.tray_checks import (
    PLACES,
    Transplanter,
    it_refuses_refills_and_replays,
    plain_trays,
    write_config,
)
from rowsight_ros.executor import standalone
from rowsight_ros.isolation import isolate


@pytest.fixture
def machine(tmp_path):
    isolate("camera")
    with standalone("probe") as probe, ExitStack() as stack:
        yield Transplanter(write_config(tmp_path), probe, stack)


def test_200_trays_with_repeats_lost_acknowledgements_and_restarts(machine):
    kinds, chance = plain_trays(7), random.Random(0)
    belt = {70_000 + 3 * n: kinds[n % len(kinds)] for n in range(200)}
    ids, picked, troubles = list(belt), defaultdict(Counter), Counter()
    machine.start()
    plc = machine.plc

    def happens(trouble, share):
        troubles[trouble] += (it_does := chance.random() < share)
        return it_does

    def restart():
        machine.node.kill()
        until(lambda: plc.status()["flags"] == {"hold", "silent"}, pause=0.05)
        machine.node = machine.spawn("tray")
        until(lambda: plc.status()["flags"] == {"hold"}, pause=0.05)
        machine.arm()

    def make(tray_id, reply):
        """Rows come from the image's right, and places count from its bottom."""
        for hand, place in enumerate(PLACES):
            if reply.picks >> hand & 1:
                picked[tray_id][12 - place - reply.shift, 6 - reply.row] += 1

    def pick(tray_id):
        for number in range(1, 13):
            plc.write("stroke", tray_id, number)
            if happens("write sent twice", 0.05):
                plc.write("stroke", tray_id, number, again=True)
            if (reply := plc.reply()).outcome != "pick":
                reply = machine.answer("stroke", tray_id, number)
            assert (reply.outcome, reply.strokes) == ("pick", 12)
            if (tray_id, number) == (ids[60], 5):  # the picks never reach the hands
                restart()
                reply = machine.answer("stroke", tray_id, number)
                assert (reply.outcome, plc.status()["alarms"] & 4) == ("repeated", 4)
            make(tray_id, reply)
            if (tray_id, number) == (ids[130], 8):  # they are made, and never acknowledged
                restart()
                continue
            if happens("stroke repeated", 0.05):
                make(tray_id, machine.answer("stroke", tray_id, number))
            if number < 12 and happens("acknowledgement lost", 0.05):
                assert plc.ask("stroke", tray_id, number + 1).outcome != "pick"
            for _ in range(1 + happens("acknowledged twice", 0.05)):
                assert machine.answer("acknowledge", tray_id, number, reply.picks).outcome == "done"

    for n, tray_id in enumerate(ids):
        before = belt[ids[n - 1]][0]
        outcome = machine.photograph(tray_id, belt[tray_id][0], before).outcome
        assert outcome == "done", (n, machine.heard["plans"][-1].text)
        if n > 2 and happens("trigger repeated", 0.3):  # late, with another tray under the camera
            late = chance.choice(ids[n - 3 : n + 1])
            assert machine.answer("photograph", late).outcome in ("done", "id_in_use")
            machine.show(before)
        if n >= 2:
            pick(ids[n - 2])
    pick(ids[-2])
    pick(ids[-1])

    assert min(troubles.values()) > 40
    lines = {int(line["tray_id"]): line for line in table(machine.log)}
    assert [line["state"] for line in table(machine.log)] == ["finished"] * 200
    for tray_id, (_, truth) in belt.items():
        healthy = {(row, column) for row, column in np.argwhere(truth).tolist()}
        names = lines[tray_id]["unconfirmed"].split()
        unconfirmed = {
            (row, column) for row, column in healthy if f"r{row + 1}c{column + 1}" in names
        }
        assert set(picked[tray_id].values()) == {1}
        assert picked[tray_id].keys() | unconfirmed == healthy
        assert int(lines[tray_id]["picked"]) + len(names) == len(healthy)
        assert bool(names) == (tray_id in (ids[60], ids[130]))


def test_refusal_refill_replay_capture_and_swap(machine, tmp_path):
    machine.start()
    it_refuses_refills_and_replays(machine, tmp_path)
    assert list(tmp_path.glob("captures/trays/rgb/*"))
    machine.arm()
    assert "disarm it first" in set_model(machine.probe, "trays", "green", until)
    until(lambda: machine.plc.ask("disarm").outcome == "done")
    assert set_model(machine.probe, "trays", "green", until) == ""


def test_simulated_time_never_reaches_the_plc(machine):
    simulated = ["-p", "use_sim_time:=true"]
    refusing = machine.spawn("modbus", ros_args=simulated, stderr=subprocess.PIPE)
    machine.spawn("tray", ros_args=simulated)
    machine.spawn("modbus", "--dry-run", ros_args=[*simulated, "-r", "__node:=dry"])
    assert b"no PLC may be served" in refusing.communicate(timeout=60)[1]
    assert refusing.returncode == 1
    machine.spawn("modbus")
    dry, real = Plc(machine.dry_port), Plc(machine.port)
    until(lambda: dry.ask("arm").outcome == "done", pause=0.1)
    time.sleep(1)
    assert dry.status()["flags"] == {"armed", "dry"}
    assert (real.status()["flags"], real.ask("stroke", 1, 1).outcome) == (
        {"hold", "silent"},
        "no_answer",
    )
