"""The tray node and the Modbus bridge as processes on real DDS, driven by a real Modbus client."""

import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack

import numpy as np
import pytest

from helpers import rowsight, table
from plc import Plc, free_port, until
from rowsight.recordings import messages
from rowsight.recordings.bags import write_bag
from rowsight.trays import label_image
from rowsight.trays.grades import HEALTHY
from tray_helpers import grader, photo, tray_config_file

pytest.importorskip("rowsight_msgs", reason="run with scripts/ros/run.sh, after make setup")

from rclpy.qos import QoSProfile

from rowsight_ros import topics
from rowsight_ros.executor import standalone
from rowsight_ros.isolation import isolate, transport
from rowsight_ros.live_trays import OUTPUTS

PLACES = [11, 9, 7, 5, 3, 1]
HANDS = {"first_edge": "right", "mirrored": True, "places": PLACES, "deadline_ms": 20_000}
FINAL = ("done", "refused", "id_in_use")
CAMERA, TRIGGER = "/camera/image_raw", "/trays/trigger"


class Transplanter:
    def __init__(self, folder, probe, stack):
        self.probe, self.stack, self.port, self.dry_port = probe, stack, free_port(), free_port()
        modbus = {"port": self.port, "dry_run_port": self.dry_port}
        self.config = tray_config_file(folder, hands=HANDS, modbus=modbus, camera={"settle_ms": 0})
        self.heard, self.log = defaultdict(list), folder / "trays/trays.csv"
        kinds = {CAMERA: "sensor_msgs/msg/Image", TRIGGER: "rowsight_msgs/msg/TrayTrigger"}
        deep = QoSProfile(depth=500)
        self.out = topics.Publishers(probe, {n: topics.Topic(n, k, deep) for n, k in kinds.items()})
        wanted = {name: OUTPUTS[name] for name in ("plans", "label_image")}
        wanted["taken"] = topics.Topic(f"{TRIGGER}/taken", kinds[TRIGGER], deep)
        for name, (topic, kind, _) in wanted.items():
            topic = topics.Topic(topic.replace("~", "/trays"), kind, deep)
            topics.subscribe(probe, stack, topic, self.heard[name].append)
        stopped = threading.Event()

        def spin():
            while not stopped.is_set():
                probe.executor.spin_once(timeout_sec=0.05)

        (thread := threading.Thread(target=spin)).start()
        stack.callback(thread.join)
        stack.callback(stopped.set)

    def spawn(self, node, *options, ros_args=(), **popen):
        command = [sys.executable, "-m", f"rowsight_ros.{node}_node", "--activate", *options]
        command += ["--ros-args", "-p", f"config:={self.config}", "--log-level", "warn", *ros_args]
        profile = transport("camera" if node == "tray" else "control")
        process = self.stack.enter_context(
            subprocess.Popen(command, env=os.environ | profile, **popen)
        )
        self.stack.callback(process.terminate)
        return process

    def start(self):
        self.node = self.spawn("tray")
        self.spawn("modbus")
        self.plc = Plc(self.port)
        self.arm()

    def arm(self):
        until(lambda: self.plc.ask("arm").outcome == "done", pause=0.1)
        until(lambda: self.out.is_heard(CAMERA) and self.out.is_heard(TRIGGER))

    def show(self, rgb, age_ms=0):
        self.out.publish(CAMERA, frame := messages.image(rgb, time.time_ns() - age_ms * 10**6))
        return frame

    def answer(self, *request):
        """Repeat a request until its answer is final."""
        while (reply := self.plc.ask(*request)).outcome in ("waiting", "no_answer", "expired"):
            time.sleep(0.005)
        return reply

    def photograph(self, tray_id, rgb, before, number=0):
        """A frame of the tray before is still on its way when the trigger comes."""
        until(lambda: self.plc.ask("photograph", tray_id, number).outcome == "waiting")
        self.show(before, age_ms=5000)
        while True:  # a restarted node may not yet hear the first frames
            self.show(rgb)
            for _ in range(25):
                time.sleep(0.01)
                if (reply := self.plc.ask("photograph", tray_id, number)).outcome in FINAL:
                    return reply


@pytest.fixture
def machine(tmp_path):
    isolate("camera")
    with standalone("probe") as probe, ExitStack() as stack:
        yield Transplanter(tmp_path, probe, stack)


def plain_trays(count):
    """Asymmetric trays that the grader gets right, so that any wrong pick is the machine's."""
    trays = (
        photo(seed, size=(400, 600), missing=0.25, weak=0, lodged=0, uneven=0.1)
        for seed in range(60)
    )
    found = []
    for tray in trays:
        truth = tray.grades == HEALTHY
        if (grader().grade(tray.rgb, "12x6").pick == truth).all():
            assert not any((np.flip(truth, axes) == truth).all() for axes in (0, 1, (0, 1)))
            found.append((tray.rgb, truth))
        if len(found) == count:
            return found
    raise AssertionError("the grader gets too few plain trays right")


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


def test_refusal_refill_and_replay(machine, tmp_path):
    (first, first_truth), (refilled, truth) = plain_trays(2)
    machine.start()
    plc, heard = machine.plc, machine.heard

    assert machine.photograph(1, first[250:].copy(), first).outcome == "refused"
    until(
        lambda: plc.status() == {"flags": {"armed", "hold"}, "alarms": 2, "queued": 1, "cause": 2}
    )
    assert plc.ask("stroke", 1, 1).outcome == "hold"
    assert machine.photograph(1, first, first, number=1).outcome == "done"
    until(lambda: plc.status() == {"flags": {"armed"}, "alarms": 1, "queued": 1, "cause": 0})
    assert plc.refill() == np.flatnonzero(~first_truth).tolist()

    trigger = messages.build("rowsight_msgs/msg/TrayTrigger", tray_id=1, photo=2)
    machine.out.publish(TRIGGER, trigger)
    taken = until(lambda: [message for message in heard["taken"] if message.photo == 2])[0]
    frame = machine.show(refilled)
    plan = until(lambda: [plan for plan in heard["plans"] if plan.photo == 2])[0]
    assert list(plan.refill) == np.flatnonzero(~truth).tolist()
    painted = until(
        lambda: [
            m for m in heard["label_image"] if messages.stamp_ns(m) == messages.stamp_ns(frame)
        ]
    )[0]
    pixels = np.reshape(painted.data, (painted.height, painted.width, 3))
    assert (label_image.read(pixels, None) == truth).all()
    assert plc.ask("stroke", 1, 1).picks == plan.strokes[0].picks
    assert plc.ask("cancel", 1).outcome == "done"
    assert [line["state"] for line in table(machine.log)] == ["cancelled"]

    with write_bag(tmp_path / "bag", compress=False) as write:
        trigger.header = messages.build(
            "std_msgs/msg/Header", stamp=messages.time(messages.stamp_ns(taken))
        )
        write(f"{TRIGGER}/taken", messages.stamp_ns(taken), trigger)
        write(CAMERA, messages.stamp_ns(frame), frame)
    assert (
        rowsight("replay", tmp_path / "bag", "--config", machine.config, "--out", tmp_path / "out")
        == 0
    )
    replayed = [line["command"] == "pick" for line in table(tmp_path / "out/commands.csv")]
    assert replayed == [bool(s.picks >> hand & 1) for s in plan.strokes for hand in range(6)]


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
