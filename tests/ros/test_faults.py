"""Faults while a valve is open, with default timeouts. `pytest -rP` shows the closing times."""

import resource
import signal
import subprocess
import sys
import time
from itertools import pairwise

import psutil
import pytest

from helpers import MS, table
from rowsight import messages

TIMEOUT_MS = 100


@pytest.fixture
def make_rig(graph):
    from ros.rig import Rig

    return lambda **changes: Rig(graph, **changes)


@pytest.fixture
def rig(make_rig):
    with make_rig() as made:
        yield made.start("weeding", "valve")


def signalling(graph, node, number):
    return lambda: graph.processes[node].send_signal(number)


def test_every_fault_closes_the_valves_in_time_and_needs_a_new_arming(graph, rig):
    def emergency_stop(pressed):
        message = messages.build("std_msgs/msg/Bool", data=pressed)
        return lambda: graph.publishers["stop"].publish(messages.serialize(message))

    def showing(image):
        return lambda: setattr(rig, "image", image)

    def cutting(is_cut):
        return lambda: setattr(rig.cable, "is_cut", is_cut)

    def stopping(role):
        return lambda: rig.sending.remove(role), lambda: rig.sending.add(role)

    def freezing(node):
        return signalling(graph, node, signal.SIGSTOP), signalling(graph, node, signal.SIGCONT)

    def killing(node):
        return lambda: graph.kill(node), lambda: graph.spawn(node, "--activate")

    faults = {
        "stop the camera": (*stopping("rgb"), "no fresh frame"),
        "cover the lens": (showing(rig.image * 0), showing(rig.image), "lens covered"),
        "stop odometry": (*stopping("odometry"), "no fresh pose"),
        "emergency stop": (emergency_stop(True), emergency_stop(False), "emergency stop"),
        "cut the bus": (cutting(True), cutting(False), "valve controller 0 is silent"),
        "freeze the weeding node": (*freezing("weeding"), "disarmed because"),
        "freeze the bridge": (*freezing("valve"), "valve bridge is silent"),
        "kill the bridge": (*killing("valve"), "valve bridge is silent"),
        "kill the weeding node": (*killing("weeding"), ""),
    }
    for name, (fault, repair, cause) in faults.items():
        closing_ms = rig.closing_ms(fault)
        print(f"{name}: closed after {closing_ms:.0f} ms")
        assert closing_ms <= TIMEOUT_MS, name
        if name in ("emergency stop", "cut the bus", "kill the bridge"):
            assert not graph.arm()
        repair()
        assert rig.stays_closed(0.5), name
        text, values = graph.status()
        assert (cause in text, values["state"]) == (True, "disarmed"), (name, text)
        assert rig.stays_closed(0.5), name


def test_a_hung_inference_closes_the_valves(graph, make_rig, tmp_path):
    node_that_hangs = f"""
import os, sys, time
from rowsight.weeding import segmenter
from rowsight_ros.weeding_node import main
smooth = segmenter.smooth
segmenter.smooth = lambda x: time.sleep(99) if os.path.exists("{tmp_path}/hang") else smooth(x)
sys.exit(main())
"""
    with make_rig() as rig:
        graph.spawn("weeding", "--activate", source=node_that_hangs)
        assert rig.start("valve").closing_ms((tmp_path / "hang").touch) <= TIMEOUT_MS
        assert "no fresh frame" in graph.status()[0]


def test_shutting_either_node_down_closes_the_valves(graph, rig):
    for node in ("weeding", "valve"):
        assert rig.closing_ms(signalling(graph, node, signal.SIGTERM)) < 300
        assert graph.processes[node].wait(20) == 0
        graph.spawn(node, "--activate")
    rig.spray()


def test_the_graph_recovers_from_kills_and_respawns(graph, rig, long):
    for kill in range(20 if long else 6):
        node = ("weeding", "valve")[kill % 2]
        rig.spray()
        graph.kill(node)
        graph.spawn(node, "--activate")
        graph.spin(0.15)
        assert not rig.valves.opened_ns
    rig.spray()


def test_a_frozen_subscriber_and_a_full_disk_delay_no_command(graph, make_rig):
    listen = """
import rclpy
from rowsight_ros.live_weeding import OUTPUTS
from rowsight_ros.topics import message_class
rclpy.init()
node = rclpy.create_node("viewer")
for name, kind, qos in OUTPUTS.values():
    node.create_subscription(message_class(kind), name.replace("~", "/weeding"), id, qos)
rclpy.spin(node)
"""
    with make_rig(output={"events_folder": "events", "view_rate_hz": 30}) as rig:
        rig.start("weeding", "valve")
        viewer = rig.enter_context(graph.beside([sys.executable, "-c", listen]))
        rig.callback(viewer.kill)
        graph.wait_for(lambda: graph.probe.count_subscribers("/weeding/overlay") == 2)
        rig.spray()
        graph.spin(0.5)
        resource.prlimit(graph.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        first = len(graph.heard["commands"])
        for seconds in [0.12] * 20 + [5]:  # at many moments, and until its queues are full
            viewer.send_signal(signal.SIGCONT)
            graph.spin(0.03)
            viewer.send_signal(signal.SIGSTOP)
            graph.spin(seconds)
        stamps = [messages.stamp_ns(command) for command in graph.heard["commands"][first:]]
        longest_ms = max(later - earlier for earlier, later in pairwise(stamps)) / MS
        print(f"longest gap between {len(stamps)} commands: {longest_ms:.0f} ms")
        assert longest_ms < TIMEOUT_MS
        assert "recording stopped" in graph.status()[0]
        rig.spray()


def test_a_robots_transport_stays_on_this_computer(graph, rig):
    rig.spray()
    for process in graph.processes.values():
        sockets = psutil.Process(process.pid).net_connections("inet")
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_recorded_commands_never_reach_the_valves(graph, rig):
    from rowsight_ros.topics import VALVE_COMMANDS, message_class

    rig.spray()
    recorded = [command for command in graph.heard["valves"] if command.schedule.pulses][-5:]
    graph.kill("weeding")
    graph.spin(0.5)
    name, kind, qos = VALVE_COMMANDS
    player = graph.probe.create_publisher(message_class(kind), name, qos)
    graph.wait_for(lambda: player.get_subscription_count() == 2)
    last = rig.valves.pulses[-1]
    for restamp in (False, True):
        for command in recorded * 4:
            if restamp:  # as if the clock had been set back to the time of the recording
                schedule, now_ns = command.schedule, time.time_ns()
                schedule.header.stamp.sec, schedule.header.stamp.nanosec = divmod(now_ns, 10**9)
                schedule.expires_at.sec = schedule.pulses[0].close_at.sec = now_ns // 10**9 + 2
            player.publish(command)
            graph.spin(0.02)
    assert recorded
    assert rig.stays_closed(0.2)
    assert rig.valves.pulses[-1] == last


def test_the_bridge_refuses_hardware_under_simulated_time_but_runs_dry(graph, make_rig, capfd):
    with make_rig():
        sim_time = ("--activate", "--ros-args", "-p", "use_sim_time:=true")
        assert graph.spawn("valve", *sim_time).wait(60) == 1
        assert "use_sim_time is set" in capfd.readouterr().err
        graph.spawn("valve", "--dry-run", *sim_time)
        assert graph.status("valves")[1]["dry_run"] == "True"


def test_a_water_run_marks_with_each_nozzle_at_two_speeds(graph, make_rig, tmp_path):
    with make_rig() as rig:
        sheet = tmp_path / "marks.csv"
        command = [sys.executable, "-m", "rowsight_ros.water_run", "--out", sheet]
        run = graph.beside([*command, "--config", graph.config_path], stdout=subprocess.PIPE)
        rig.callback(rig.enter_context(run).kill)
        rig.start()
        for line in run.stdout:
            rig.speed = 1.0 if b"faster" in line else rig.speed
        assert run.wait() == 0
        marks = table(sheet)
        assert [int(mark["nozzle"]) for mark in marks] == [0, 1] * 6
        assert {pulse.nozzle for pulse in rig.valves.pulses} == {0, 1}
        assert [mark["open_mm_s"] for mark in marks] == ["600"] * 6 + ["1000"] * 6
        assert {round((int(m["close_x_mm"]) - int(m["open_x_mm"])) / 10) for m in marks} == {8}
