"""A weeding node as a real process on real DDS, with a probe that plays the robot."""

import subprocess
import sys
import time
from collections import defaultdict

import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import SetBool

from helpers import MS, config_file
from rowsight.recordings.messages import serialize
from rowsight.simulation.drive import Drive
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake
from rowsight_ros.isolation import isolate
from rowsight_ros.live_weeding import OUTPUTS
from rowsight_ros.topics import message_class

# Patient enough for a busy test machine.
PATIENT = {"camera": {"timeout_ms": 1000}, "odometry": {"timeout_ms": 500}}


class Graph:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        self.heard, self.publishers = defaultdict(list), {}

    def __enter__(self):
        isolate()
        rclpy.init()
        self.probe, self.executor = rclpy.create_node("probe"), SingleThreadedExecutor()
        self.executor.add_node(self.probe)
        for name, (topic, type_name, qos) in OUTPUTS.items():
            deep = QoSProfile(depth=1000, reliability=qos.reliability)
            kind, topic = message_class(type_name), topic.replace("~", "/weeding")
            self.probe.create_subscription(kind, topic, self.heard[name].append, deep)
        return self

    def __exit__(self, *_):
        code = self.stop() if self.process else 0
        self.executor.shutdown()
        self.probe.destroy_node()
        rclpy.shutdown()
        assert code == 0

    def start(self, *ros_args, activate=True, **changes):
        self.config_path = config_file(self.folder, **PATIENT | changes)
        self.inputs = Intake(WeedingConfig.load(self.config_path), use_nir=True).inputs
        command = [sys.executable, "-m", "rowsight_ros.weeding_node", "--ros-args", *ros_args]
        self.process = subprocess.Popen([*command, "-p", f"config:={self.config_path}"])
        if activate:
            assert self.transition("configure")
            self.wait_for(lambda: self.probe.count_publishers("/weeding/commands"))
            assert self.transition("activate")

    def stop(self):
        self.process.terminate()
        code = self.process.wait(timeout=20)
        self.spin(0.3)
        return code

    def call(self, kind, name, request):
        client = self.probe.create_client(kind, f"/weeding/{name}")
        assert client.wait_for_service(timeout_sec=60)
        answer = client.call_async(request)
        self.wait_for(answer.done)
        return answer.result().success

    def transition(self, label):
        request = ChangeState.Request(transition=Transition(label=label))
        return self.call(ChangeState, "change_state", request)

    def arm(self):
        return self.call(SetBool, "arm", SetBool.Request(data=True))

    def advertise(self, reliability="RELIABLE", types=None, topics=None, wait=True):
        for publisher in self.publishers.values():
            self.probe.destroy_publisher(publisher)
        qos = QoSProfile(depth=20, reliability=ReliabilityPolicy[reliability])
        for role, wanted in self.inputs.items():
            kind = message_class((types or {}).get(role, wanted.types[0]))
            topic = (topics or {}).get(role, wanted.topic)
            self.publishers[role] = self.probe.create_publisher(kind, topic, qos)
        if wait:
            self.wait_for(lambda: all(p.get_subscription_count() for p in self.publishers.values()))
            self.spin(0.3)

    def drive(self, robot, seconds, change=lambda role, message: message, burst=1, start_ns=None):
        """Publish in real time, at 10 Hz or in bursts. `change` may alter or drop a message."""
        began_ns = time.time_ns()
        robot.drive = Drive(seconds, 0.5, start_ns=start_ns or began_ns)
        for tick, stamp_ns in enumerate(robot.drive.stamps(20 * MS)):
            sent = [("odometry", robot.odometry(stamp_ns))]
            for age in reversed(range(burst if tick % 5 == 4 else 0)):
                sent += robot.frame(stamp_ns - age * 16 * MS, self.inputs).items()
            changed = [(role, change(role, message)) for role, message in sent]
            data = [(role, serialize(message)) for role, message in changed if message]
            self.spin((began_ns + tick * 20 * MS - time.time_ns()) / 1e9)
            for role, serialized in data:
                self.publishers[role].publish(serialized)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def wait_for(self, condition):
        end = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < end, self.heard["diagnostics"][-1:]
            self.spin(0.05)

    def status(self):
        """The next diagnostics: the message, and the values by key."""
        self.spin(0.2)
        count = len(self.heard["diagnostics"])
        self.wait_for(lambda: len(self.heard["diagnostics"]) > count)
        [status] = self.heard["diagnostics"][-1].status
        values = {v.key: int(v.value) if v.value.isdigit() else v.value for v in status.values}
        return status.message, values
