"""A transplanter around a running tray node and bridge, and what those must do."""

import os
import subprocess
import sys
import threading
import time
from collections import defaultdict

import numpy as np
from rclpy.qos import QoSProfile

from helpers import rowsight, table
from plc import Plc, free_port, until
from rowsight import messages
from rowsight.recordings.bags import write_bag
from rowsight.trays import label_image
from rowsight.trays.config import TrayConfig
from rowsight.trays.grades import HEALTHY
from rowsight_ros import topics
from rowsight_ros.isolation import transport
from rowsight_ros.live_trays import OUTPUTS
from tray_helpers import grader, photo, tray_config_file

PLACES = [11, 9, 7, 5, 3, 1]
HANDS = {"first_edge": "right", "mirrored": True, "places": PLACES, "deadline_ms": 20_000}
FINAL = ("done", "refused", "id_in_use")
CAMERA, TRIGGER = "/camera/image_raw", "/trays/trigger"


def write_config(folder):
    modbus = {"port": free_port(), "dry_run_port": free_port()}
    return tray_config_file(folder, hands=HANDS, modbus=modbus, camera={"settle_ms": 0}, capture={})


class Transplanter:
    def __init__(self, config, probe, stack):
        self.config, self.probe, self.stack = config, probe, stack
        modbus = TrayConfig.load(config).modbus
        self.port, self.dry_port = modbus.port, modbus.dry_run_port
        self.heard, self.log = defaultdict(list), config.parent / "trays/trays.csv"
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
        self.connect()

    def connect(self):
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


def it_refuses_refills_and_replays(machine, tmp_path):
    (first, first_truth), (refilled, truth) = plain_trays(2)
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
