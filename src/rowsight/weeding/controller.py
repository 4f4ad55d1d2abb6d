"""The second half of the pipeline: events in, schedules out. It has no clock, thread or file."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from rowsight.motion import MILLISECOND, SECOND, Now, Pose, PoseHistory, as_xy, is_jump
from rowsight.weeding.boom import Boom
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import Arm, EmergencyStop, Event, Fix, Forget, Observation, Stop
from rowsight.weeding.georeference import Placement
from rowsight.weeding.ground_map import Dose, GroundMap
from rowsight.weeding.interlock import Interlock
from rowsight.weeding.margins import Margin, Margins
from rowsight.weeding.outcomes import Judge
from rowsight.weeding.plants import Plant, PlantTracker, Tool
from rowsight.weeding.point_tool import PointTool
from rowsight.weeding.schedule import Pulse, Schedule, State, Strike, Valves
from rowsight.weeding.treatment import Treatment
from rowsight.weeding.whereabouts import Whereabouts

REORDERING_NS = 200 * MILLISECOND  # a pose that is older by more than this is a time jump


@dataclass
class Step:
    """What one event led to. Only `schedule` is for the tools; the rest is for records."""

    placement: Placement | None
    """Where on the earth the positions below are, if that is known."""
    schedule: Schedule = field(init=False)
    pulses: list[Pulse] = field(default_factory=list)
    """Those that have just ended."""
    strikes: list[Strike] = field(default_factory=list)
    """Those that have just been fired."""
    patches: list[np.ndarray] = field(default_factory=list)
    """The corners, in odom, of ground that has just been wetted."""
    spots: list[np.ndarray] = field(default_factory=list)
    """Likewise, of ground that has just been struck."""
    retired: list[Plant] = field(default_factory=list)
    """Plants that have just left the map."""
    surveyed: np.ndarray | None = None
    """Seen ground that has just left the map; see `GroundMap.survey`."""
    odom_ends: bool = False
    """Whether later positions may be in another odom frame than these."""


class Controller:
    """The same events give the same schedules."""

    def __init__(self, config: WeedingConfig) -> None:
        self._config, cell_m, point = config, config.map.cell_mm / 1000, config.point_tool
        self.interlock = Interlock(config)
        self.boom = Boom(config.boom, cell_m)
        self.point_tool = PointTool(point) if point else None
        self.tracker = PlantTracker(config.map, point.max_weed_area_mm2 if point else 0)
        self.treatment = Treatment(self.boom)
        self._judge = Judge(self.boom, self.point_tool, self._is_near_a_zone)
        self.frames: Counter[str] = Counter()
        """Observations by fate: `mapped` or `no_pose`."""
        self.state: State = "disarmed"
        self._schedule = Schedule(0, 0, 0, "disarmed", 0, ())
        self._margins: dict[Tool, Margins] = {}
        self._forget_the_ground()

    def _forget_the_ground(self) -> None:
        self.ground: GroundMap | None = None
        self.poses = PoseHistory(self.interlock.odometry.timeout_ns)
        self._whereabouts, self._valves = Whereabouts(self._config), Valves()
        self.interlock.forget()
        self.treatment.forget()
        if self.point_tool:
            self.point_tool.forget()

    def step(self, event: Event, now: Now) -> Step:
        step = Step(self._whereabouts.placement)
        if jump := self.interlock.time_jump(now):
            self._reset(step, jump)
        self.interlock.advance(now)
        self._note_ended(step, self._valves.advance(now.ros_ns))
        self._note_fired(step, now.ros_ns)

        if isinstance(event, Pose):
            self._add_pose(event, now, step)
        elif isinstance(event, Observation):
            self._add_observation(event, now)
        elif isinstance(event, Fix):
            self._add_fix(event, now)
        elif isinstance(event, Arm):
            self.interlock.set_armed(event.armed)
        elif isinstance(event, Stop):
            self.interlock.trip(event.cause)
        elif isinstance(event, EmergencyStop):
            self.interlock.set_emergency_stop(event.pressed)
        elif isinstance(event, Forget):
            self._reset(step, "")

        was_working, self.state = self.state == "working", self._state(now)
        if self.ground and self.state == "working" and not was_working:  # a new pass begins
            self.ground.spent[:] = self.ground.treated
        step.schedule = self._schedule = self._plan(now)
        self._note_ended(step, self._valves.obey(step.schedule))
        return step

    def finish(self) -> Step:
        """End a run: close the valves and retire every plant."""
        step = Step(self._whereabouts.placement)
        self._reset(step, "")
        step.schedule = self._plan(self.interlock.now or Now(0, 0))
        return step

    def _add_pose(self, pose: Pose, now: Now, step: Step) -> None:
        if not pose.is_finite:
            self._reset(step, "odometry is not a valid pose")
            return
        if last := self.poses.latest:
            if pose.stamp_ns < last.stamp_ns - REORDERING_NS:
                self._reset(step, "time jumped back")
            elif pose.stamp_ns <= last.stamp_ns:
                return
            elif is_jump(last, pose):
                self._reset(step, "odometry jumped, or its twist does not match its poses")
        self.interlock.odometry.feed(pose.stamp_ns, now)
        self.poses.max_gap_ns = self.interlock.odometry.timeout_ns
        self.poses.add(pose)
        self._whereabouts.add_pose(pose, self.poses.max_gap_ns)
        ground, opened_ns = self.ground, self._valves.opened_ns
        step.patches = self.treatment.book(ground, self.poses, opened_ns, self.state)
        if not ground:
            return
        plants, bounds = self.tracker.plants.values(), ground.bounds
        self._judge.judge(ground, plants, pose, self.state, self._margins_at(pose, now))
        if (surveyed := ground.follow(pose)) is not None:
            step.retired, step.surveyed = self.tracker.retire(ground), surveyed
            self.treatment.doses.restore(ground, bounds)

    def _add_observation(self, observation: Observation, now: Now) -> None:
        pose = self.poses.at(observation.stamp_ns)
        self.frames["mapped" if pose else "no_pose"] += 1
        if not pose:
            return
        if not self.ground:
            view, point = observation.corners, self.point_tool
            tools = [as_xy(self.boom.nozzles), *([point.low, point.high] if point else [])]
            self.ground = GroundMap(self._config.map, np.vstack([view, *tools]))
            self.ground.follow(pose)
            names: list[Tool] = ["boom", "point"] if point else ["boom"]
            self._margins = {
                name: Margins(self._config, view, observation.lens_m, point=name == "point")
                for name in names
            }
        self.tracker.update(self.ground, self.ground.add(observation, pose))
        self.interlock.camera.feed(observation.stamp_ns, now)

    def _add_fix(self, fix: Fix, now: Now) -> None:
        if pose := self.poses.at(fix.stamp_ns):
            self._whereabouts.add_fix(fix, pose)
            self.interlock.gnss.feed(fix.stamp_ns, now)
            if self._whereabouts.zones_are_elsewhere:
                self.interlock.trip("no zone is near: are longitude and latitude swapped?")

    def _state(self, now: Now) -> State:
        if hindrance := self.interlock.settle(now):
            return hindrance
        if self._whereabouts.is_lost:
            return "no_gnss"
        pose = self.poses.latest
        fast_enough = pose and pose.forward_m_s >= self._config.boom.min_speed_m_s
        return "working" if fast_enough else "too_slow"

    def _plan(self, now: Now) -> Schedule:
        pulses: list[Pulse] = []
        strikes: list[Strike] = []
        expires_ns = self.interlock.expiry_ns(now)
        if self.state == "working" and (ground := self.ground) and (pose := self.poses.latest):
            margins = self._margins_at(pose, now)
            pulses = self.boom.plan(ground, pose, now.ros_ns, self._valves, margins["boom"])
            if pulses:
                barred = self._whereabouts.bars(pose.to_odom(self.boom.nozzles))
                pulses = [pulse for pulse in pulses if not barred[pulse.nozzle]]
            if tool := self.point_tool:
                plants, announced = self.tracker.plants.values(), self._schedule.strikes
                strikes = [
                    strike
                    for strike in tool.plan(
                        ground, plants, pose, now.ros_ns, announced, margins["point"]
                    )
                    if strike.fire_ns < expires_ns
                    and not self._is_near_a_zone(pose.to_odom(complex(strike.x_m, strike.y_m)))
                ]
        number, frame_ns = self._schedule.number + 1, self.interlock.camera.stamp_ns
        return Schedule(
            number, now.ros_ns, expires_ns, self.state, frame_ns, tuple(pulses), tuple(strikes)
        )

    def _margins_at(self, pose: Pose, now: Now) -> dict[Tool, Margin]:
        age_s = max(now.ros_ns - pose.stamp_ns, self.interlock.odometry.period_ns) / SECOND
        return {tool: margins.at(pose, age_s) for tool, margins in self._margins.items()}

    def _is_near_a_zone(self, point: complex) -> bool:
        return bool(self._whereabouts.bars(np.array([point]))[0])

    def _note_ended(self, step: Step, pulses: list[Pulse]) -> None:
        step.pulses += pulses
        self.treatment.add(pulses)

    def _note_fired(self, step: Step, now_ns: int) -> None:
        if not ((tool := self.point_tool) and self.ground and (pose := self.poses.latest)):
            return
        step.strikes = [strike for strike in self._schedule.strikes if strike.fire_ns <= now_ns]
        for strike in step.strikes:
            tool.fired(strike)
            there = pose.predicted(strike.fire_ns + tool.lag_ns)
            spot = tool.spot(there.to_odom(complex(strike.x_m, strike.y_m)))
            step.spots.append(spot)
            self.treatment.doses.add(self.ground, spot, Dose.STRUCK)
            if plant := self.tracker.plants.get(strike.plant_id):
                plant.outcome, plant.tool = "struck", None

    def _reset(self, step: Step, fault: str) -> None:
        """Nothing that was mapped or planned can be trusted any more."""
        self.interlock.set_armed(False, fault)
        self.state, step.odom_ends = "disarmed", True
        step.pulses += self._valves.close_all(
            self.interlock.now.ros_ns if self.interlock.now else 0
        )
        step.retired += self.tracker.retire(None)
        if self.ground:
            step.surveyed = self.ground.survey()
        self._forget_the_ground()
