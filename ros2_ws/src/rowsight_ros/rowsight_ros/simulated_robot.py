"""The demo's camera and odometry: a simulated drive, published in real time.

Usage: python -m rowsight_ros.simulated_robot CONFIG SECONDS RATE_HZ. It prints its first stamp.
"""

import os
import queue
import sys
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import cv2
import rclpy

from rowsight.messages import serialize
from rowsight.motion import SECOND
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake
from rowsight_ros.topics import message_class

_DRAWN_AHEAD = 4


def main(config_path: str, seconds: str, rate_hz: str) -> None:
    cv2.setNumThreads(1)
    config = WeedingConfig.load(config_path)
    inputs = Intake(config, use_nir=True).inputs
    robot = SimulatedRobot(config, Drive(float(seconds), rate_hz=float(rate_hz)))
    rclpy.init()
    node = rclpy.create_node("simulated_robot")
    publishers = {
        role: node.create_publisher(message_class(wanted.types[0]), wanted.topic, 5)
        for role, wanted in inputs.items()
        if role != "stop"
    }
    while not all(publisher.get_subscription_count() for publisher in publishers.values()):
        time.sleep(0.05)

    drive = robot.drive = replace(robot.drive, start_ns=time.time_ns() + SECOND // 2)
    print(drive.start_ns, flush=True)
    drawn: queue.Queue[dict[str, Any]] = queue.Queue(_DRAWN_AHEAD)

    def draw() -> None:
        # For this thread alone: a real camera takes no processor time from the node.
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        for stamp_ns in drive.frame_stamps:
            drawn.put(robot.frame(stamp_ns, inputs))

    def play(timeline: Iterable[tuple[int, dict[str, Any]]]) -> None:
        for stamp_ns, due in timeline:
            time.sleep(max(stamp_ns - time.time_ns(), 0) / SECOND)
            for role, message in due.items():
                publishers[role].publish(serialize(message))

    poses = ((ns, {"odometry": robot.odometry(ns)}) for ns in drive.odometry_stamps)
    threading.Thread(target=draw, daemon=True).start()
    threading.Thread(target=play, args=[poses], daemon=True).start()
    play((stamp_ns, drawn.get()) for stamp_ns in drive.frame_stamps)
    time.sleep(0.2)
    rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
