import copy
import json
import re
import subprocess
import sys
import time

import cv2
import numpy as np
import psutil
import pytest
from rosbags.highlevel import AnyReader

from helpers import FROM_TF, MS, POINT_TOOL, config, demo_transforms, rowsight, summary
from ros import weeding_checks
from rowsight import messages, shipped
from rowsight.inference.model_file import KnownAnswer, ModelFile, SegmenterMetadata
from rowsight.settings import read_yaml
from rowsight.simulation.robot import SimulatedRobot
from rowsight.weeding.outputs import read_commands


@pytest.fixture
def robot(robot):
    return copy.copy(robot)


def test_logged_events_with_dropped_frames_replay_to_identical_commands(graph, robot, tmp_path):
    graph.start(output={"events_folder": "events"})
    graph.advertise()
    assert graph.arm()
    graph.drive(robot, 4, burst=3)
    _, values = graph.status()
    assert values["skipped_overtaken"] > 0
    assert graph.stop() == 0

    [log] = (tmp_path / "events").iterdir()
    assert rowsight("replay", log, "--config", graph.config_path, "--out", tmp_path / "out") == 0
    assert summary(tmp_path / "out")["mapped"] == values["mapped"]
    with AnyReader([tmp_path / "out/output"]) as bag:
        read = bag.messages(bag.topics["/replay/weeding/commands"].connections)
        replayed = [read_commands(bag.deserialize(data, link.msgtype)) for link, _, data in read]
    live = [read_commands(schedule) for schedule in graph.heard["commands"]]
    assert (
        live == replayed[live[0].number - 1 : -1]
    )  # replay ends with a closing schedule of its own
    assert sum(bool(schedule.pulses) for schedule in live) > 10
    assert (live[-1].state, live[-1].pulses) == ("disarmed", ())


def test_commands_go_on_while_a_burst_of_images_is_taken(graph, robot):
    node_that_takes_images_slowly = """
import sys, time
from rowsight.weeding.intake import Intake
from rowsight_ros.weeding_node import main
receive = Intake.receive
def slowly(intake, role, *rest):
    time.sleep(0.15 * (role in ("rgb", "nir")))
    return receive(intake, role, *rest)
Intake.receive = slowly
sys.exit(main())
"""
    graph.configure()
    graph.spawn("weeding", "--activate", source=node_that_takes_images_slowly)
    graph.advertise()
    graph.drive(robot, 0.1, lambda role, message: "info" not in role and message, burst=3)
    graph.wait_for(lambda: graph.status()[1]["frames"] == 3)
    stamps = [messages.stamp_ns(command) for command in graph.heard["commands"]]
    assert np.diff(stamps).max() < 400 * MS


def test_the_node_publishes_its_views_and_starts_disarmed(graph, robot):
    graph.start("-r", "/odom:=/wheels")
    graph.advertise(topics={"odometry": "/wheels"})
    weeding_checks.it_maps_and_is_disarmed(graph, robot)
    assert graph.status()[1]["runtime"] == "openvino int8"


def test_frames_arrive_from_late_best_effort_reliable_and_compressed_cameras(graph, robot):
    def compress(role, message):
        if role != "nir":
            return message
        data = cv2.imencode(".jpg", message.data.reshape(message.height, -1))[1]
        packed = messages.build("sensor_msgs/msg/CompressedImage", format="jpeg", data=data)
        packed.header = message.header
        return packed

    graph.start()
    assert "/camera/rgb/image_raw: no publisher" in graph.status()[0]
    mapped = 0
    for reliability in ("RELIABLE", "BEST_EFFORT"):
        graph.advertise(reliability)
        graph.drive(robot, 1 if mapped else 2)  # the first frame compiles the model
        earlier, mapped = mapped, graph.status()[1]["mapped"]
        assert mapped - earlier >= 5
    graph.advertise(types={"nir": "sensor_msgs/msg/CompressedImage"}, wait=False)
    graph.drive(robot, 2, compress)
    assert graph.status()[1]["mapped"] - mapped >= 5


def test_faulty_streams_are_named_and_the_node_lives(graph, robot):
    def breaking(broken_role, fault):
        def change(role, message):
            return fault(message) if role == broken_role else message

        graph.drive(robot, 1.3, change)
        return graph.status()

    def altered(message, **fields):
        return type(message)(**vars(message) | fields)

    def stamped(message, stamp_ns):
        return altered(
            message, header=messages.build("std_msgs/msg/Header", stamp=messages.time(stamp_ns))
        )

    graph.start()
    graph.advertise()
    text, values = breaking("rgb", lambda m: altered(m, data=m.data[:99]))
    assert "/camera/rgb/image_raw: the buffer has 99 bytes" in text
    assert values["skipped_bad_image"] > 5
    assert "unknown encoding 'jpeg'" in breaking("nir", lambda m: altered(m, encoding="jpeg"))[0]
    text, values = breaking("nir", lambda m: None)
    assert "/camera/nir/image_raw: no messages" in text
    assert values["skipped_unpaired"] > 0
    assert (
        "/camera/nir/image_raw: its stamps are zero" in breaking("nir", lambda m: stamped(m, 0))[0]
    )
    text, values = breaking("nir", lambda m: stamped(m, time.monotonic_ns()))
    assert "/camera/nir/image_raw: stamped by another clock" in text
    assert values["mapped"] == 0
    assert breaking(None, None)[1]["mapped"] > 5


def test_a_looping_bag_disarms_and_mapping_goes_on(graph, robot):
    graph.start()
    graph.advertise()
    assert graph.arm()
    graph.drive(robot, 1.5)
    mapped = graph.status()[1]["mapped"]
    assert "working" in {schedule.state for schedule in graph.heard["commands"]}
    graph.drive(robot, 1.5, start_ns=robot.drive.start_ns - 100 * MS)
    text, values = graph.status()
    assert "time jumped back" in text
    assert values["state"] == "disarmed"
    assert values["mapped"] - mapped > 5


def test_deactivation_closes_the_valves_and_needs_a_new_arming(graph):
    graph.start()
    assert graph.arm()
    assert graph.status()[1]["state"] == "no_odometry"
    assert graph.transition("deactivate")
    graph.spin(0.3)
    assert graph.heard["commands"][-1].state == "disarmed"
    assert not graph.arm()
    assert graph.transition("activate")
    assert graph.status()[1]["state"] == "disarmed"


def test_a_model_for_another_crop_fails_to_configure_and_says_why(graph, capfd):
    graph.start("-p", "model:=carrot", activate=False)
    assert not graph.transition("configure")
    assert "is for crop 'carrot'" in capfd.readouterr().err


def test_a_runtime_that_computes_nonsense_never_arms(graph, capfd, tmp_path):
    model = ModelFile.load("sugar-beet", SegmenterMetadata)
    known = model.metadata.known_answer
    model.metadata.known_answer = KnownAnswer.of(known.given, ~np.frombuffer(known.output, "u1"))
    model.save(tmp_path / "sugar-beet.onnx")
    graph.start(model="sugar-beet.onnx", activate=False)
    assert not graph.transition("configure")
    assert "known answer" in capfd.readouterr().err
    assert not graph.arm()


def test_an_uncalibrated_machine_with_an_unacknowledged_starter_maps_but_does_not_arm(graph, robot):
    graph.start(acknowledge_model=None, calibration=None)
    graph.advertise()
    graph.drive(robot, 1.5)
    assert not graph.arm()
    for remedy in ("acknowledge_model: sugar-beet", "calibrate ground", "calibrate marks"):
        assert remedy in graph.answer.message
    assert graph.status()[1]["mapped"] > 0


def test_an_error_in_perception_disarms(graph, robot):
    graph.start(camera={"mount": {"pitch_deg": 85}})
    graph.advertise()
    assert graph.arm()
    graph.drive(robot, 0.5)
    text, values = graph.status()
    assert values["state"] == "disarmed"
    assert "sees the horizon" in text


def test_a_mount_from_tf_static_a_point_tool_and_maps_work_live(graph, robot, tmp_path):
    camera = {"timeout_ms": 1000, "mount": None, "mount_from_tf": FROM_TF}
    graph.start(camera=camera, gnss={}, point_tool=POINT_TOOL)
    graph.advertise()
    graph.publishers["tf"].publish(messages.serialize(demo_transforms()))
    assert graph.arm()
    robot = SimulatedRobot(config(gnss={}), robot.drive, robot.ground)
    graph.drive(robot, 5)
    [weeds] = tmp_path.glob("maps/weeding/*/weeds.geojson")
    graph.kill("weeding")  # as a power cut would
    assert len(json.loads(weeds.read_text())["features"]) > 5
    assert any(schedule.strikes for schedule in graph.heard["strikes"])
    plants = [p for p in graph.heard["plants"][-1].plants if p.kind == "crop" and p.area_mm2 > 600]
    truth = np.array([(p.x_m, p.y_m) for p in robot.ground.plants])
    assert (
        np.median([np.hypot(*(truth - (p.position.x, p.position.y)).T).min() for p in plants])
        < 0.003
    )
    dots = {marker.ns: len(marker.points) for marker in graph.heard["markers"][-1].markers}
    assert dots["nozzle"] + dots["open_nozzle"] == 18
    assert dots["crop"] > 4


def test_the_doctor_examines_a_live_graph(graph, robot):
    graph.configure(odometry={"topic": "/wheels"})
    graph.advertise("BEST_EFFORT", topics={"odometry": "/odom"}, wait=False)
    command = ["rowsight", "doctor", "--live", "--seconds", "2", "--config", graph.config_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as doctor:
        while doctor.poll() is None:
            graph.drive(robot, 1)
        report = doctor.stdout.read()
    assert doctor.returncode == 1
    assert re.search(r"FAIL +/wheels +no messages\n.*or name /odom", report)
    assert re.search(r"ok +/camera/rgb/image_raw +10.0 Hz, rgb8, best effort", report)
    assert "shared_memory.xml" in report


def test_the_layouts_show_only_what_the_node_publishes(graph):
    from rowsight_ros.live_weeding import OUTPUTS

    published = {topic.name.replace("~", "/weeding"): topic for topic in OUTPUTS.values()}
    displays = read_yaml(shipped.CONFIGS / "layouts/weeding.rviz")["Visualization Manager"][
        "Displays"
    ]
    for display in (display for display in displays if "Topic" in display):
        _, kind, qos = published[display["Topic"]["Value"]]
        assert kind.endswith(display["Class"].split("/")[1].replace("Map", "OccupancyGrid"))
        assert (
            display["Topic"]["Reliability Policy"].upper().replace(" ", "_") == qos.reliability.name
        )
    text = (shipped.CONFIGS / "layouts/weeding.foxglove.json").read_text()
    layout = json.loads(text)
    assert set(re.findall(r'"(/[\w/]+)', text)) <= published.keys()
    assert set(re.findall(r"\w+!\w+", str(layout["layout"]))) == layout["configById"].keys()


def test_the_ros_demo_opens_no_socket_and_ends_with_a_summary_and_a_report(graph, tmp_path):
    demo = [sys.executable, "-m", "rowsight_ros.demo", "--seconds", "4", "--rate-hz", "12"]
    demo += ["--bridge", "--out", tmp_path]
    with psutil.Popen(demo, stdout=subprocess.PIPE) as running:
        graph.wait_for(lambda: len(running.children()) == 3)
        assert not any(p.net_connections("inet") for p in [running, *running.children()])
        assert b"report.html" in running.communicate(timeout=120)[0]
    result = summary(tmp_path)
    assert result["simulated"]["weeds_hit"] > 0 == result["simulated"]["crops_wetted"]
    assert result["bridge"]["edges"] > 0
    assert result["mapped"] + sum(result["skipped"].values()) == result["frames"]


def test_a_played_bag_is_sprayed_in_simulated_time_and_the_nodes_are_healthy(graph, robot):
    graph.configure(valves={"channel": "can0"})
    bag = weeding_checks.write_bag(graph.folder, robot.ground)
    graph.spawn("weeding", "--activate", "--ros-args", "-p", "use_sim_time:=true", "--")
    graph.spawn("valve", "--activate", "--dry-run", "--ros-args", "-p", "use_sim_time:=true", "--")
    graph.status("valves"), graph.status()
    assert weeding_checks.health(graph.config_path).returncode == 0
    command = [sys.executable, "-m", "rowsight_ros.player", bag, "--config", graph.config_path]
    with subprocess.Popen([*command, "--arm"]) as player:
        weeding_checks.it_sprays_on_the_bags_clock_as_a_dry_run(graph)
    assert player.returncode == 0
    graph.wait_for(lambda: "disarmed because" in graph.status()[0])
    unwell = weeding_checks.health(graph.config_path)
    assert (unwell.returncode, unwell.stderr) == (1, "rowsight: not working: /weeding\n")
