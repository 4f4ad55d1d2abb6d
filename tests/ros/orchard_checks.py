"""What a running orchard node must do, however it was started."""

import time
from collections import defaultdict
from dataclasses import replace

import pytest
from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger

from orchard_helpers import DEPTH, INFO, RGB
from ros.swapping import set_model
from rowsight import messages
from rowsight.orchard.config import OrchardConfig
from rowsight.simulation.orchard.drive import RowDrive, SimulatedCamera
from rowsight.workflows.simulate.orchard import simulate_orchard
from rowsight_ros import topics
from rowsight_ros.live_orchard import OUTPUTS

DRIVE = RowDrive(trees=1, speed_m_s=1.2, rate_hz=8)
IMAGE = "sensor_msgs/msg/Image"
INPUTS = {
    "rgb": (RGB, IMAGE),
    "depth": (DEPTH, IMAGE),
    "info": (INFO, "sensor_msgs/msg/CameraInfo"),
}


def it_counts_and_outlives_a_bad_frame(config, probe, stack):
    heard, deep = defaultdict(list), QoSProfile(depth=50)
    expected = simulate_orchard(OrchardConfig.load(config), DRIVE, config.parent / "out")["count"]
    camera = topics.Publishers(probe, {r: topics.Topic(*i, deep) for r, i in INPUTS.items()})
    for key, topic in OUTPUTS.items():
        topic = topic._replace(name=topic.name.replace("~", "/orchard"))
        topics.subscribe(probe, stack, topic, heard[key].append)

    def until(condition):
        end = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < end, heard["diagnostics"][-1:]
            probe.executor.spin_once(timeout_sec=0.02)

    until(lambda: all(map(camera.is_heard, INPUTS)) and len(heard["diagnostics"]) > 2)
    for role, stamp_ns, message in SimulatedCamera(DRIVE).read(INPUTS):
        camera.publish(role, message)
        if role == "rgb":
            until(lambda at=stamp_ns: at in map(messages.stamp_ns, heard["detections"]))
    until(lambda: heard["count"][-1].data == expected and heard["overlay"] and heard["fruit"])
    boxes = [box for array in heard["detections"] for box in array.detections]
    assert {box.id for box in boxes} == {"", *map(str, range(1, expected + 1))}
    assert {box.results[0].hypothesis.class_id for box in boxes} == {"apple"}
    assert all(0 < box.bbox.center.position.x < 1280 and box.bbox.size_x < 70 for box in boxes)
    cubes = [fruit.bbox for array in heard["fruit"] for fruit in array.detections]
    assert sorted(cube.size.x for cube in cubes)[len(cubes) // 2] == pytest.approx(0.074, abs=0.006)
    assert sorted(c.center.position.z for c in cubes)[len(cubes) // 2] == pytest.approx(2, abs=0.3)

    def reported():
        return heard["diagnostics"][-1].status[0].message

    for role in ("depth", "rgb"):
        camera.publish(role, replace(message, data=message.data[:100]))
    until(lambda: "the buffer has 100 bytes" in reported())
    assert "one for detection is needed" in set_model(probe, "orchard", "carrot", until)
    assert set_model(probe, "orchard", "apple", until) == ""
    reset = probe.create_client(Trigger, "/orchard/reset")
    until(reset.service_is_ready)
    until((answer := reset.call_async(Trigger.Request())).done)
    assert answer.result().message == f"the count was {expected}"
    until(lambda: heard["count"][-1].data == 0)
