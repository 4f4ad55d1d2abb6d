"""The tray pipeline on live topics, from activation to deactivation."""

import csv
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from rowsight import messages
from rowsight.errors import RowsightError
from rowsight.motion import SECOND
from rowsight.recordings.journal import open_journal
from rowsight.reports import tray_log, tray_picture
from rowsight.reports.text import tally
from rowsight.trays import outputs
from rowsight.trays.config import TrayConfig
from rowsight.trays.controller import Step, TrayController
from rowsight.trays.events import (
    Alarm,
    Answer,
    Command,
    Event,
    Frame,
    Graded,
    Outcome,
    Request,
    Tick,
)
from rowsight.trays.perception import TRIGGER_TYPE, TrayPerception
from rowsight.trays.tray import Tray
from rowsight.workflows.capture import shots
from rowsight_ros import diagnostics, topics, tray_service
from rowsight_ros.live_capture import LiveCapture
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.subscriptions import subscribe_to_all
from rowsight_ros.topics import Publishers, Topic

_KEPT = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OUTPUTS = {
    "status": tray_service.STATUS,
    "plans": Topic("~/plans", outputs.PLAN_TYPE, _KEPT),
    "label_image": Topic("~/label_image", "sensor_msgs/msg/Image", QoSProfile(depth=1)),
    "overlay": Topic("~/overlay", "sensor_msgs/msg/Image", qos_profile_sensor_data),
    "diagnostics": topics.DIAGNOSTICS,
}
_TICK_S = 0.1
_TRIGGER_LIFETIME_NS = SECOND  # later, another tray may be under the camera


class LiveTrays:
    """Callbacks run on the executor and grading on a worker; a lock keeps steps in line."""

    def __init__(
        self,
        node: PerceptionNode,
        publishers: Publishers,
        config: TrayConfig,
        perception: TrayPerception,
    ) -> None:
        self._node, self._publishers, self._perception = node, publishers, perception
        running, self._lock = node.running, threading.RLock()
        self._journal = running.enter_context(open_journal(config))
        self._controller = TrayController(config, self._journal.trays)
        self._log_path = config.records_folder / tray_log.NAME
        self._diagnostics = diagnostics.Diagnostics(node, publishers)
        self._journal_fault = self._log_fault = ""
        self._frames, self._capture = 0, LiveCapture(node)
        self._last_status: object = None

        kind = topics.message_class(TRIGGER_TYPE)
        self._taken = node.create_publisher(kind, config.taken_topic, 10)
        running.callback(node.destroy_publisher, self._taken)
        self._worker = ThreadPoolExecutor(1)
        running.callback(self._worker.shutdown, cancel_futures=True)
        # Any publisher is heard, and none that was latched before this node started.
        trigger = Topic(config.trigger_topic, TRIGGER_TYPE, qos_profile_sensor_data)
        topics.subscribe(node, running, trigger, self._on_trigger)
        camera = {"rgb": perception.inputs["rgb"]}
        self._camera = subscribe_to_all(node, running, camera, self._on_frame)["rgb"]
        topics.every(node, running, _TICK_S, self._tick)
        topics.every(node, running, diagnostics.PERIOD_S, self._diagnose)
        self._tick()

    @property
    def is_armed(self) -> bool:
        return self._controller.armed

    def swap(self, perception: TrayPerception) -> None:
        """Trays that are graded keep their plans."""
        self._perception = perception

    def answer(self, request: Request) -> Answer:
        return self._step(request).answer or Answer(Outcome.HOLD, self._journal_fault)

    def _step(self, event: Event) -> Step:
        """Nothing leaves before the journal has it. Once that fails, nothing leaves at all."""
        with self._lock:
            if self._journal_fault:
                return Step([])
            step = self._controller.step(event, now := topics.now(self._node))
            try:
                self._journal.save(step.changed)
            except RowsightError as error:
                self._journal_fault, self._controller.armed = f"{error}; restart the node", False
                return Step([])
            for tray in step.changed:
                self._announce(
                    tray, now.ros_ns, is_news=getattr(event, "command", 0) != Command.SILENCE
                )
            self._publish_status(always=False)
            return step

    def _announce(self, tray: Tray, stamp_ns: int, *, is_news: bool) -> None:
        if not is_news or tray.state in ("grading", "picking"):
            return
        if tray.state == "waiting":
            header = messages.header(tray.triggered_ns, "")
            taken = messages.build(
                TRIGGER_TYPE, header=header, tray_id=tray.tray_id, photo=tray.photo
            )
            self._taken.publish(messages.serialize(taken))
            return
        self._publishers.publish("plans", outputs.plan(tray, stamp_ns))
        if not tray.is_queued:
            self._log(tray)

    def _log(self, tray: Tray) -> None:
        made = {"picked": len(tray.picked), "unconfirmed": len(tray.unconfirmed)}
        text = tray.text or tally(tray.counts | made)
        self._node.get_logger().info(f"tray {tray.tray_id} {tray.state}: {text}")
        try:
            with self._log_path.open("a", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(
                    [tray_log.COLUMNS] * (not file.tell()) + [tray_log.row(tray)]
                )
            self._log_fault = ""
        except OSError as error:
            self._log_fault = str(error)

    def _publish_status(self, *, always: bool) -> None:
        """At each tick, and at once when it changes."""
        controller, node = self._controller, self._node
        gist = controller.hold, controller.alarms, [(t.serial, t.state) for t in controller.queue]
        if always or gist != self._last_status:
            simulated, self._last_status = node.get_parameter("use_sim_time").value, gist
            status = outputs.status(controller, topics.now(node).ros_ns, simulated=simulated)
            self._publishers.publish("status", status)

    def _tick(self) -> None:
        with self._lock:
            self._step(Tick())
            self._publish_status(always=True)

    def _on_trigger(self, message: Any) -> None:
        stamp_ns = messages.stamp_ns(message)
        expires_ns = stamp_ns and stamp_ns + _TRIGGER_LIFETIME_NS
        answer = self.answer(
            Request(Command.PHOTOGRAPH, message.tray_id, message.photo, 0, expires_ns)
        )
        if answer.outcome not in (Outcome.WAITING, Outcome.DONE):
            self._node.get_logger().warning(f"trigger of tray {message.tray_id}: {answer.text}")

    def _on_frame(self, _: str, message: Any) -> None:
        self._frames += 1
        if tray := self._step(Frame(messages.stamp_ns(message))).shot:
            self._worker.submit(self._grade, message, tray.tray_id, tray.photo)

    def _grade(self, message: Any, tray_id: int, photo: int) -> None:
        try:
            sighting = self._perception.observe(message, tray_id, photo)
        except Exception as error:  # the tray must be refused, and the operator told why
            self._step(Graded(tray_id, photo, None, "error", repr(error)))
            return
        graded, stamp_ns, rgb, grading = sighting
        self._step(graded)
        frame_id = message.header.frame_id
        if grading:
            self._capture.offer(stamp_ns, partial(shots.of_tray, sighting))
        if grading and self._publishers.is_heard("label_image"):
            self._publishers.publish(
                "label_image", messages.image(grading.label_image, stamp_ns, frame_id)
            )
        if rgb is not None and self._publishers.is_heard("overlay"):
            picture = tray_picture.draw(rgb, grading, side_px=tray_picture.SMALL_SIDE_PX)
            self._publishers.publish("overlay", messages.image(picture, stamp_ns, frame_id))

    def _diagnose(self) -> None:
        with self._lock:
            controller, grader = self._controller, self._perception.grader
            stop = self._journal_fault or (controller.hold if controller.refused else "")
            unconfirmed = [
                f"tray {tray.tray_id} is unconfirmed at {tray_log.cell_names(tray.unconfirmed)}"
                for tray in controller.trays
                if tray.alarms & Alarm.UNCONFIRMED
            ]
            values = {
                "state": "armed" if controller.armed else "disarmed",
                "model": grader.name,
                "runtime": grader.runtime,
                "frames": self._frames,
                "queued": len(controller.queue),
            }
        faults = [stop, self._camera.fault, self._log_fault, self._capture.fault, *unconfirmed[-3:]]
        self._diagnostics.report(faults, values | self._capture.values, stopped=bool(stop))
