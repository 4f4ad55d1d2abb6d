"""A whole machine for fault tests: both nodes as processes, and a simulated valve controller on a
serial CAN bus. It drives along an endless stripe of weed, so that nozzle 0 stays open."""

import gc
import json
import os
import select
import threading
import time
import tty
from contextlib import ExitStack, closing

import can
import numpy as np

from helpers import MS
from rowsight import messages
from rowsight.motion import Pose
from rowsight.simulation.valve_controller import SimulatedValveController

LENS = {
    "image_width": 320,
    "image_height": 240,
    "camera_matrix": [300, 0, 160, 0, 300, 120, 0, 0, 1],
}
MACHINE = {
    "crop": "none",
    "model": "vegetation",
    "acknowledge_model": "vegetation",
    "calibration": {"simulated": False, "ground_error_mm": 1, "boom_error_mm": 1},
    "camera": {
        "rgb": {"calibration": "lens.json"},
        "nir": None,
        "mount": {"x_mm": 0, "height_mm": 300},
    },
    "odometry": {},
    "boom": {"x_mm": -150, "nozzles_y_mm": [0, 60]},
}


def striped_image():
    image = np.random.default_rng(0).normal((90, 70, 50), 4, (240, 320, 3))
    image[:, 152:168] = 40, 130, 40
    return image.astype(np.uint8)


class Cable:
    """Joins two pseudo-terminals. While cut, it holds back what the bridge sends, as a CAN
    driver's queue does."""

    def __init__(self):
        (self._bridge, near), (self._controller, far) = os.openpty(), os.openpty()
        self._descriptors = self._bridge, self._controller, near, far
        for end in (near, far):
            tty.setraw(end)
        os.set_blocking(self._bridge, False)
        self.bridge_end, self.controller_end = os.ttyname(near), os.ttyname(far)
        self.is_cut, self._running = False, True
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()

    def _carry(self):
        queued = b""
        while self._running:
            for end in select.select([self._bridge, self._controller], [], [], 0.01)[0]:
                data = os.read(end, 4096)
                if end == self._bridge:
                    queued += data
                elif not self.is_cut and select.select([], [self._bridge], [], 0)[1]:
                    os.write(self._bridge, data)
            if queued and not self.is_cut:
                queued = queued[os.write(self._controller, queued) :]

    def close(self):
        self._running = False
        self._thread.join()
        for descriptor in self._descriptors:
            os.close(descriptor)


class Rig(ExitStack):
    def __init__(self, graph, **changes):
        super().__init__()
        gc.disable()  # a collection in this process would silence the valve controller
        self.callback(gc.enable)
        self.graph, self.image = graph, striped_image()
        self.sending = {"rgb", "odometry"}
        self.speed, self._running = 0.6, True
        self.cable = self.enter_context(closing(Cable()))
        bus = self.enter_context(
            can.Bus(self.cable.controller_end, "serial", ignore_config=True, timeout=0.005)
        )
        self.valves = self.enter_context(closing(SimulatedValveController(bus, 2)))
        (graph.folder / "lens.json").write_text(json.dumps(LENS))
        valves = {"interface": "serial", "channel": self.cable.bridge_end}
        graph.configure(**MACHINE | {"valves": valves} | changes)

    def start(self, *nodes):
        for node in nodes:
            self.graph.spawn(node, "--activate")
        self.graph.advertise(wait=False)
        thread = threading.Thread(target=self._publish)
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, self, "_running", False)
        return self

    def _publish(self):
        x, last_ns = 0, time.time_ns()
        due = dict.fromkeys(("rgb", "odometry"), last_ns)
        while self._running:
            role = min(due, key=due.get)
            time.sleep(max(due[role] - time.time_ns(), 0) / 1e9)
            now_ns = time.time_ns()
            due[role] = max(due[role] + (32 if role == "rgb" else 20) * MS, now_ns)
            x, last_ns = x + self.speed * (now_ns - last_ns) / 1e9, now_ns
            if role in self.sending:
                pose = Pose(now_ns, x, 0, 0, self.speed)
                sent = (
                    messages.image(self.image, now_ns) if role == "rgb" else messages.odometry(pose)
                )
                self.graph.publishers[role].publish(messages.serialize(sent))

    def spray(self):
        """Arm, as often as it takes on a busy computer, until the valve has been open a while."""

        def is_spraying():
            if (opened_ns := self.valves.opened_ns.get(0)) is None:
                self.graph.arm(patience_s=1)
                self.graph.spin(0.15)
                return False
            return time.monotonic_ns() - opened_ns > 100 * MS

        self.graph.wait_for(is_spraying)

    def closing_ms(self, fault):
        """From a fault while spraying until the last valve is closed for good."""
        self.spray()
        fault()
        fault_ns = time.monotonic_ns()
        self.graph.spin(0.5)
        assert not self.valves.opened_ns
        return (self.valves.pulses[-1].close_ns - fault_ns) / MS

    def stays_closed(self, seconds=1.0):
        last = self.valves.pulses[-1] if self.valves.pulses else None
        self.graph.spin(seconds)
        return not self.valves.opened_ns and (not last or self.valves.pulses[-1] == last)
