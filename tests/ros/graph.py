"""A weeding node as a real process on real DDS, with a probe that plays the robot."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict

import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import SetBool

from helpers import MS, config_file
from rowsight.messages import serialize
from rowsight.simulation.drive import Drive
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake
from rowsight_ros.isolation import transport
from rowsight_ros.live_weeding import OUTPUTS
from rowsight_ros.topics import message_class

# Patient enough for a busy test machine.
PATIENT = {
    "camera": {"timeout_ms": 1000},
    "odometry": {"timeout_ms": 500},
    "boom": {"command_lifetime_ms": 500},
}


class Graph:
    def __init__(self, folder, namespace=""):
        self.folder, self.namespace, self.processes = folder, namespace, {}
        self.heard, self.publishers = defaultdict(list), {}

    def __enter__(self):
        rclpy.init()
        self.probe = rclpy.create_node("probe", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.probe)
        for name, (topic, type_name, qos) in OUTPUTS.items():
            deep = QoSProfile(depth=1000, reliability=qos.reliability)
            kind, topic = message_class(type_name), topic.replace("~", f"{self.namespace}/weeding")
            self.probe.create_subscription(kind, topic, self.heard[name].append, deep)
        return self

    @property
    def process(self):
        return self.processes["weeding"]

    def __exit__(self, *_):
        for process in self.processes.values():
            process.send_signal(signal.SIGCONT)
            process.terminate()
        codes = [process.wait(timeout=20) for process in self.processes.values()]
        self.executor.shutdown()
        self.probe.destroy_node()
        rclpy.shutdown()
        assert not any(codes)

    def configure(self, **changes):
        self.config_path = config_file(self.folder, **PATIENT | changes)
        self.inputs = Intake(WeedingConfig.load(self.config_path), use_nir=True).inputs

    def spawn(self, node, *arguments, source=None):
        program = ["-c", source] if source else ["-m", f"rowsight_ros.{node}_node"]
        command = [sys.executable, *program, *arguments, "--ros-args"]
        command += ["-p", f"config:={self.config_path}"]
        self.processes[node] = (subprocess.Popen if node == "weeding" else self.beside)(command)
        return self.processes[node]

    def beside(self, command, **options):
        """Start a process that needs no images, on the transport that a robot gives it."""
        return subprocess.Popen(command, env=os.environ | transport("control"), **options)

    def kill(self, node):
        (process := self.processes.pop(node)).kill()
        threading.Thread(target=process.wait).start()

    def start(self, *ros_args, activate=True, **changes):
        self.configure(**changes)
        self.spawn("weeding", "--ros-args", *ros_args, "--")
        if activate:
            assert self.transition("configure")
            self.wait_for(lambda: self.probe.count_publishers("/weeding/commands"))
            assert self.transition("activate")

    def stop(self, node="weeding"):
        process = self.processes.pop(node)
        process.send_signal(signal.SIGCONT)
        process.terminate()
        code = process.wait(timeout=20)
        self.spin(0.3)
        return code

    def call(self, kind, name, request, patience_s=60):
        """Whether it succeeded. `answer` then holds the rest."""
        client = self.probe.create_client(kind, f"{self.namespace}/weeding/{name}")
        self.answer = None
        if client.wait_for_service(timeout_sec=patience_s):
            answer = client.call_async(request)
            self.executor.spin_until_future_complete(answer, patience_s)
            self.answer = answer.result()
        self.probe.destroy_client(client)
        return bool(self.answer and self.answer.success)

    def transition(self, label):
        request = ChangeState.Request(transition=Transition(label=label))
        return self.call(ChangeState, "change_state", request)

    def arm(self, patience_s=60):
        return self.call(SetBool, "arm", SetBool.Request(data=True), patience_s)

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
            if "gnss" in self.inputs and tick % 10 == 0:
                sent.append(("gnss", robot.fix(stamp_ns)))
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

    def status(self, node="weeding"):
        """The node's next diagnostics: the message, and the values by key."""
        self.spin(0.2)
        count, name = len(self.heard["diagnostics"]), f"{self.namespace}/{node}"

        def news():
            statuses = (array.status[0] for array in self.heard["diagnostics"][count:])
            return [status for status in statuses if status.name == name]

        self.wait_for(news)
        status = news()[-1]
        values = {v.key: int(v.value) if v.value.isdigit() else v.value for v in status.values}
        return status.message, values
