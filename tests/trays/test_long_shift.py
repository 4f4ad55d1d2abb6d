"""The tray node and its bridge through a shift, driven by a real Modbus client."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from helpers import NEEDS_ROS, table
from plc import until

pytest.importorskip("rowsight_msgs", reason=NEEDS_ROS)


from ros.tray_checks import PLACES, plain_trays


def test_trays_with_repeats_lost_acknowledgements_and_restarts(transplanter, long):
    count = 200 if long else 50
    kinds, chance = plain_trays(7), random.Random(0)
    belt = {70_000 + 3 * n: kinds[n % len(kinds)] for n in range(count)}
    ids, picked, troubles = list(belt), defaultdict(Counter), Counter()
    undelivered, unacknowledged = ids[count // 3], ids[2 * count // 3]
    transplanter.start()
    plc = transplanter.plc

    def happens(trouble, share):
        troubles[trouble] += (it_does := chance.random() < share)
        return it_does

    def restart():
        transplanter.node.kill()
        until(lambda: plc.status()["flags"] == {"hold", "silent"}, pause=0.05)
        transplanter.node = transplanter.spawn("tray")
        until(lambda: plc.status()["flags"] == {"hold"}, pause=0.05)
        transplanter.arm()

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
                reply = transplanter.answer("stroke", tray_id, number)
            assert (reply.outcome, reply.strokes) == ("pick", 12)
            if (tray_id, number) == (undelivered, 5):  # the picks never reach the hands
                restart()
                reply = transplanter.answer("stroke", tray_id, number)
                assert (reply.outcome, plc.status()["alarms"] & 4) == ("repeated", 4)
            make(tray_id, reply)
            if (tray_id, number) == (unacknowledged, 8):  # they are made, and never acknowledged
                restart()
                continue
            if happens("stroke repeated", 0.05):
                make(tray_id, transplanter.answer("stroke", tray_id, number))
            if number < 12 and happens("acknowledgement lost", 0.05):
                assert plc.ask("stroke", tray_id, number + 1).outcome != "pick"
            for _ in range(1 + happens("acknowledged twice", 0.05)):
                assert (
                    transplanter.answer("acknowledge", tray_id, number, reply.picks).outcome
                    == "done"
                )

    for n, tray_id in enumerate(ids):
        before = belt[ids[n - 1]][0]
        outcome = transplanter.photograph(tray_id, belt[tray_id][0], before).outcome
        assert outcome == "done", (n, transplanter.heard["plans"][-1].text)
        if n > 2 and happens("trigger repeated", 0.3):  # late, with another tray under the camera
            late = chance.choice(ids[n - 3 : n + 1])
            assert transplanter.answer("photograph", late).outcome in ("done", "id_in_use")
            transplanter.show(before)
        if n >= 2:
            pick(ids[n - 2])
    pick(ids[-2])
    pick(ids[-1])

    assert min(troubles.values()) > count / 5
    lines = {int(line["tray_id"]): line for line in table(transplanter.log)}
    assert [line["state"] for line in table(transplanter.log)] == ["finished"] * count
    for tray_id, (_, truth) in belt.items():
        healthy = {(row, column) for row, column in np.argwhere(truth).tolist()}
        names = lines[tray_id]["unconfirmed"].split()
        unconfirmed = {
            (row, column) for row, column in healthy if f"r{row + 1}c{column + 1}" in names
        }
        assert set(picked[tray_id].values()) == {1}
        assert picked[tray_id].keys() | unconfirmed == healthy
        assert int(lines[tray_id]["picked"]) + len(names) == len(healthy)
        assert bool(names) == (tray_id in (undelivered, unacknowledged))
