"""The weeding pipeline on live topics, from activation to deactivation."""

import threading
import time
import traceback
from collections import Counter
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, qos_profile_sensor_data

from rowsight import messages
from rowsight.errors import RowsightError
from rowsight.motion import MILLISECOND, SECOND, Pose
from rowsight.reports.overlay import SMALL_WIDTH_PX, overlay
from rowsight.weeding import outputs
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.controller import Controller
from rowsight.weeding.events import TICK_NS, Arm, Event, Forget, Stop, Tick
from rowsight.weeding.intake import FramePair, Geometry, Intake
from rowsight.weeding.perception import FrameError, Perception, Sighting
from rowsight.weeding.schedule import Schedule
from rowsight.workflows.capture import shots
from rowsight_ros import diagnostics, topics
from rowsight_ros.bridge_watch import BridgeWatch
from rowsight_ros.live_capture import LiveCapture
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.recorders import record_events, record_maps
from rowsight_ros.stream_faults import StreamFaults
from rowsight_ros.subscriptions import subscribe_to_all
from rowsight_ros.topics import Publishers, Topic
from rowsight_ros.workers import NewestOnly, Recorder

OUTPUTS = {
    "commands": Topic("~/commands", "rowsight_msgs/msg/SpraySchedule", QoSProfile(depth=10)),
    "strikes": Topic("~/strikes", "rowsight_msgs/msg/StrikeSchedule", QoSProfile(depth=10)),
    "valves": topics.VALVE_COMMANDS,
    "plants": Topic("~/plants", "rowsight_msgs/msg/PlantArray", QoSProfile(depth=1)),
    "markers": Topic("~/markers", "visualization_msgs/msg/MarkerArray", QoSProfile(depth=1)),
    "weed_map": Topic("~/weed_map", "nav_msgs/msg/OccupancyGrid", QoSProfile(depth=1)),
    "mask": Topic("~/mask", "sensor_msgs/msg/Image", qos_profile_sensor_data),
    "overlay": Topic("~/overlay", "sensor_msgs/msg/Image", qos_profile_sensor_data),
    "diagnostics": topics.DIAGNOSTICS,
}


class LiveWeeding:
    """Callbacks run on the executor and perception on a worker; a lock keeps steps in line.

    It ends, with every valve closed, when the node's `running` does.
    """

    def __init__(
        self,
        node: PerceptionNode,
        publishers: Publishers,
        config: WeedingConfig,
        perception: Perception,
    ) -> None:
        self._node, self._publishers, self._config = node, publishers, config
        self._perception, running = perception, node.running
        self._intake = Intake(config, use_nir=config.uses_nir(perception.segmenter))
        self._controller, self._capture = Controller(config), LiveCapture(node)
        self._interlock = self._controller.interlock
        self._diagnostics = diagnostics.Diagnostics(node, publishers)
        self._lock = threading.RLock()
        self._stopped = False
        self._unusable: Counter[str] = Counter()
        self._viewed_at = 0.0

        output, name = config.output, node.get_fully_qualified_name()
        self._log = record_events(output.events_folder) if output.events_folder else None
        self._maps = (
            record_maps(output.maps_folder, name, config.map.cell_mm) if config.gnss else None
        )
        self._worker: NewestOnly[FramePair] = NewestOnly(self._perceive)
        self._recorders: list[Recorder] = [made for made in (self._log, self._maps) if made]
        for recorder in self._recorders:
            running.callback(recorder.stop)
        running.callback(self._worker.stop)
        self._bridge = BridgeWatch(node) if config.valves else None
        subscriptions = subscribe_to_all(node, running, self._intake.inputs, self._receive)
        # From the start and for any publisher, since one that sends once may never be discovered.
        stop = self._intake.inputs["stop"]
        any_stop = Topic(stop.topic, stop.types[0], qos_profile_sensor_data)
        topics.subscribe(node, running, any_stop, partial(self._receive, "stop"))
        self._faults = StreamFaults(self._intake, self._interlock, subscriptions)
        self._tick = topics.every(node, running, TICK_NS / SECOND, lambda: self.step(Tick()))
        topics.every(node, running, diagnostics.PERIOD_S, self._diagnose)
        running.callback(self._stop)

    @property
    def is_armed(self) -> bool:
        return self._interlock.armed

    @property
    def geometry(self) -> Geometry:
        return self._intake.geometry

    def swap(self, perception: Perception) -> None:
        """What the old model mapped is forgotten."""
        if self._config.uses_nir(perception.segmenter) and "nir" not in self._intake.inputs:
            raise RowsightError("this model reads NIR, unlike the old; restart the node with it")
        with self._lock:
            self._perception = perception
            self.step(Forget())

    def arm(self) -> str:
        """Returns why it did not."""
        with self._lock:
            if refusal := "; ".join(filter(None, self._unfit())):
                return refusal
            if self._bridge:
                self._bridge.take_ticket()
            self.step(Arm(True))
            return "" if self._interlock.armed else self._interlock.fault

    def step(self, event: Event) -> None:
        with self._lock:
            if self._stopped:
                return
            if self._bridge and self._interlock.armed and (trip := self._bridge.trip):
                self._step(Stop(trip))
            try:
                self._step(event)
            except Exception as error:  # the node must live to close the valves, and to say why
                self._fail(error)

    def _step(self, event: Event) -> None:
        step = self._controller.step(event, now := topics.now(self._node))
        self._command(step.schedule)
        if self._log:
            self._log.add((event, now))
        if self._maps:
            self._maps.add(step)

    def _command(self, schedule: Schedule) -> None:
        self._schedule, commands = schedule, outputs.commands(schedule)
        if self._bridge:
            ticket = self._bridge.ticket if self._interlock.engaged else 0
            command = messages.build(OUTPUTS["valves"].type_name, ticket=ticket, schedule=commands)
            self._publishers.publish("valves", command)
        if self._config.point_tool:
            self._publishers.publish("strikes", outputs.strikes(schedule))
        self._publishers.publish("commands", commands)

    def _fail(self, error: Exception) -> None:
        with self._lock:
            if not self._stopped:
                self._step(Stop("an error occurred"))
        self._faults.note("error", f"error: {error}")
        if not isinstance(error, RowsightError):
            self._node.get_logger().error(traceback.format_exc(), throttle_duration_sec=5)

    def _stop(self) -> None:
        with self._lock:
            self.step(Arm(False))
            self._stopped = True
            if self._maps:
                self._maps.add(self._controller.finish())

    def _unfit(self) -> list[str]:
        bridge_fault = self._bridge.fault if self._bridge else ""
        return [*self._config.unfit_to_arm(self._perception.segmenter), bridge_fault]

    def _receive(self, role: str, message: Any) -> None:
        received = self._intake.receive(role, message, topics.now(self._node).ros_ns)
        if isinstance(received, FramePair):
            self._worker.offer(received)
        elif received:
            self.step(received)
        if isinstance(received, Pose):
            self._tick.reset()
        elif not (last := self._interlock.now) or time.monotonic_ns() - last.steady_ns > TICK_NS:
            self.step(Tick())  # the timer queues behind images

    def _perceive(self, pair: FramePair) -> None:
        try:
            sighting = (perception := self._perception).observe(pair, self.geometry)
            with self._lock:
                if perception is not self._perception:  # swapped meanwhile
                    return
                self.step(sighting.observation)
                pose = self._controller.poses.at(pair.stamp_ns)
            shot = partial(shots.of_weeding, sighting, pose)
            self._capture.offer(pair.stamp_ns, shot, self._worker.overtaken)
            self._publish_views(sighting, pair.rgb.header.frame_id)
        except FrameError as error:
            self._unusable[error.cause] += 1
            self._faults.note(error.cause, str(error))
        except Exception as error:  # the thread must live to report it
            self._unusable["error"] += 1
            self._fail(error)

    def _publish_views(self, sighting: Sighting, camera_frame: str) -> None:
        if time.monotonic() - self._viewed_at < 1 / self._config.output.view_rate_hz:
            return
        self._viewed_at = time.monotonic()
        wanted = self._publishers.is_heard
        controller = self._controller
        stamp_ns, frame_id = sighting.observation.stamp_ns, self._config.odometry.frame_id
        views = {}
        with self._lock:
            if wanted("weed_map") and controller.ground:
                views["weed_map"] = outputs.weed_map(controller.ground, stamp_ns, frame_id)
            plants, pose = list(controller.tracker.plants.values()), controller.poses.latest
        if wanted("plants"):
            views["plants"] = outputs.plants(plants, stamp_ns, frame_id)
        if wanted("markers") and pose:
            nozzles = pose.to_odom(controller.boom.nozzles)
            views["markers"] = outputs.markers(plants, nozzles, self._schedule, frame_id)
        if wanted("mask"):
            views["mask"] = messages.image(sighting.segmentation.mask, stamp_ns, camera_frame)
        if wanted("overlay"):
            picture = overlay(sighting.rgb, sighting.segmentation.mask, SMALL_WIDTH_PX)
            views["overlay"] = messages.image(picture, stamp_ns, camera_frame)
        for name, message in views.items():
            self._publishers.publish(name, message)

    def _diagnose(self) -> None:
        controller, fault = self._controller, self._interlock.fault
        skipped = self._intake.skipped | self._unusable | {"overtaken": self._worker.overtaken}
        skipped["no_pose"] = controller.frames["no_pose"]
        values = {
            "state": controller.state,
            "model": self._perception.segmenter.name,
            "runtime": self._perception.segmenter.runtime,
            "frames": self._intake.received["rgb"],
            "mapped": controller.frames["mapped"],
            "camera_timeout_ms": self._interlock.camera.timeout_ns // MILLISECOND,
            "odometry_timeout_ms": self._interlock.odometry.timeout_ns // MILLISECOND,
        } | {f"skipped_{cause}": count for cause, count in skipped.items()}
        disk = [*(recorder.fault for recorder in self._recorders), self._capture.fault]
        faults = [
            fault and f"disarmed because {fault}",
            *self._unfit(),
            *disk,
            *self._faults.current(),
        ]
        stopped = bool(fault) or controller.state.startswith("no_")
        self._diagnostics.report(faults, values | self._capture.values, stopped=stopped)
