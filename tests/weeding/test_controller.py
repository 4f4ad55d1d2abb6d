import math
from dataclasses import replace

import numpy as np
import pytest

from bench import Bench, Disc
from helpers import MS, T0, config
from rowsight.motion import Now, Pose
from rowsight.weeding.controller import Controller
from rowsight.weeding.events import Arm, EmergencyStop, Stop, Tick
from rowsight.weeding.interlock import Interlock
from rowsight.weeding.schedule import Pulse, Schedule, Valves


@pytest.fixture
def spraying():
    """A bench in the middle of a long pulse."""
    bench = Bench([Disc("weed", x, 0.0125) for x in np.arange(0.3, 1.5, 0.012)]).drive(1.2)
    assert bench.steps[-1].schedule.pulses[0].open_ns < bench.now
    return bench


def test_a_controller_starts_disarmed():
    schedule = Controller(config()).step(Tick(), Now(T0, 0)).schedule
    assert (schedule.number, schedule.state, schedule.pulses) == (1, "disarmed", ())


def test_disarming_closes_the_valves_at_once(spraying):
    assert spraying.send(Arm(False)).pulses == ()
    assert spraying.pulses[-1].close_ns == spraying.now


@pytest.mark.parametrize(
    ("lost", "cause"), [("frames", "frame for 180"), ("odometry", "pose for 100")]
)
def test_stale_input_closes_the_valves_until_the_next_arming(spraying, lost, cause):
    spraying.drive(0.3, **{lost: False}).drive(0.3)
    assert spraying.pulses[-1].close_ns < spraying.now - 400 * MS
    assert spraying.controller.state == "disarmed"
    assert spraying.controller.interlock.fault == f"no fresh {cause} ms"
    assert spraying.send(Arm(True)).state == "working"


@pytest.mark.parametrize(
    ("period_ms", "latency_ms", "timeout_ms"),
    [
        (10, 20, 100),
        (32, 30, 100),
        (100, 30, 300),
        (1000, 30, 3000),
        (32, 150, 198),
        (32, 900, 298),
    ],
)
def test_a_timeout_suits_the_rate_and_one_outage_does_not_stretch_it(
    period_ms, latency_ms, timeout_ms
):
    watchdog = Interlock(config()).camera
    for number in (1, 2, 3, 4, 50):
        stamp_ns = T0 + number * period_ms * MS
        watchdog.feed(stamp_ns, Now(stamp_ns + latency_ms * MS, 0))
    assert watchdog.timeout_ns == timeout_ms * MS


def test_a_schedule_does_not_outlive_its_inputs(spraying):
    schedule = spraying.drive(0.06, odometry=False).send(Tick())
    assert schedule.pulses
    assert schedule.expires_ns == spraying.now + 40 * MS


def test_frames_that_keep_coming_too_late_disarm(spraying):
    assert "no fresh frame" in spraying.drive(0.6, latency_ms=500).controller.interlock.fault


def test_an_armed_machine_does_not_wait_for_ever_for_its_camera():
    bench = Bench([]).drive(9.9, frames=False)
    assert bench.controller.state == "no_frames"
    assert bench.drive(0.2, frames=False).drive(0.2).controller.state == "disarmed"


@pytest.mark.parametrize(
    ("ros_ms", "steady_ms", "cause"),
    [
        (500, 10, "time jumped ahead"),
        (-1, 10, "time jumped back"),
        (120, 120, "stalled for 120 ms"),
    ],
)
def test_a_jump_or_a_stall_disarms(spraying, ros_ms, steady_ms, cause):
    steady_ns, spraying.now = spraying.now + steady_ms * MS, spraying.now + ros_ms * MS
    assert spraying.send(Tick(), steady_ns).state == "disarmed"
    assert cause in spraying.controller.interlock.fault


def test_nothing_arms_while_the_emergency_stop_is_pressed_or_by_its_release(spraying):
    for event in (EmergencyStop(True), Arm(True), EmergencyStop(False)):
        assert spraying.send(event).state == "disarmed"
    assert spraying.send(Arm(True)).state == "working"
    assert spraying.send(Stop("a test")).state == "disarmed"


def test_a_stopped_ros_clock_does_not_hide_stale_input(spraying):
    assert spraying.send(Tick(), steady_ns=spraying.now + 200 * MS).pulses == ()


@pytest.mark.parametrize(
    "change", [{"x": math.nan}, {"y": 440.0}, {"yaw": 0.3}, {"stamp_ns": T0}], ids=str
)
def test_a_pose_that_cannot_be_right_clears_the_map_and_disarms(spraying, change):
    schedule = spraying.send(replace(spraying.odom.predicted(spraying.now + MS), **change))
    assert (schedule.state, schedule.pulses) == ("disarmed", ())
    assert spraying.controller.interlock.fault
    assert spraying.controller.ground is None


def test_after_a_jump_back_in_time_mapping_goes_on_disarmed(spraying):
    [old_id] = spraying.controller.tracker.plants
    spraying.now, steps = T0, len(spraying.steps)
    spraying.drive(1.2)
    assert not any(step.schedule.pulses for step in spraying.steps[steps:])
    assert [plant.id for plant in spraying.mapped] == [old_id]
    assert list(spraying.controller.tracker.plants) == [old_id + 1]
    assert spraying.send(Arm(True)).pulses


def test_a_frame_without_a_pose_is_counted_and_left_off_the_map():
    bench = Bench([Disc("weed", 0.2, 0)])
    bench.send(Pose(T0, 0, 0, 0))
    bench.send(bench.observation(T0 - MS))
    assert bench.controller.frames == {"no_pose": 1}
    assert bench.controller.ground is None


def test_a_valve_closes_when_its_schedule_expires():
    valves = Valves()
    valves.obey(Schedule(1, 0, 100, "working", 0, (Pulse(3, 40, 500), Pulse(4, 100, 200))))
    assert valves.advance(1000) == [Pulse(3, 40, 100)]
