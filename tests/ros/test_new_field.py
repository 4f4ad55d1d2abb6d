"""docs/new-field.md, as it is written, and what a node does with a model that it is offered."""

import copy
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rowsight_msgs", reason="run with scripts/ros/run.sh, after make setup")

from std_srvs.srv import SetBool

from helpers import rowsight, summary
from ros.swapping import set_model
from rowsight import shipped
from rowsight.inference.model_file import KnownAnswer, ModelFile, SegmenterMetadata, model_id
from rowsight.recordings.captures import CaptureFolder
from rowsight.recordings.drawings import labelme
from rowsight.recordings.drawings.masks import outlines
from rowsight.settings import read_yaml
from rowsight.simulation.drive import Drive
from rowsight.weeding.event_log import EventLog
from rowsight.weeding.events import Forget

GUIDE = Path(__file__).parents[2] / "docs/new-field.md"
SHORTER = {"simulate": ["--seconds", 5], "train": ["--steps", 12]}


def swap(graph, *arguments):
    command = [sys.executable, "-m", "rowsight", *map(str, arguments)]
    with graph.beside(command, stderr=subprocess.PIPE, text=True) as process:
        graph.wait_for(lambda: process.poll() is not None)
        return process.stderr.read() if process.returncode else ""


def correct_as_a_person_would(robot):
    for name, note in CaptureFolder(Path("captured")).notes().items():
        truth = robot.photograph("labels", robot.drive.pose_in_field(note.stamp_ns))
        drawing = labelme.read(path := Path(f"labelling/rgb/{name}.json"))
        labelme.write(path.with_suffix(".png"), drawing._replace(shapes=outlines(truth)))


def test_the_guide_runs_from_a_bag_to_a_swapped_model(graph, robot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").symlink_to(shipped.CONFIGS)
    blocks = re.findall("```bash\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    copying, *steps, swapping = (shlex.split(line) for line in "".join(blocks).splitlines())
    subprocess.run(copying, check=True)
    graph.config_path = tmp_path / "machine.yaml"
    graph.spawn("weeding", "--activate")
    robot = copy.copy(robot)
    robot.drive = Drive(5, rate_hz=4, route="mixed", noisy=True)
    for program, command, *arguments in steps:
        assert program == "rowsight"
        assert rowsight(command, *arguments, *SHORTER.get(command, [])) == 0
        if command == "prelabel":
            correct_as_a_person_would(robot)
    assert summary(tmp_path / "comparison")["new"]["miou"] > 0.7
    assert ModelFile.load("my-beet.onnx", SegmenterMetadata).metadata.px_per_mm == 2.5

    assert graph.status()[1]["model"] == "sugar-beet"
    assert swapping[:2] == ["scripts/ros/run.sh", "rowsight"]
    assert swap(graph, *swapping[2:]) == ""
    assert graph.status()[1]["model"] == "my-beet"
    assert read_yaml(graph.config_path)["model"] == "my-beet.onnx"


def test_a_node_captures_and_keeps_its_model_unless_a_sound_one_comes_while_disarmed(
    graph, robot, tmp_path
):
    def offer(name, **changes):
        model = ModelFile.load("sugar-beet", SegmenterMetadata)
        vars(model.metadata).update({"starter": False} | changes)
        model.save(path := tmp_path / f"{name}.onnx")
        return set_model(graph.probe, "weeding", path, graph.wait_for)

    graph.start(capture=None, output={"events_folder": "events"})
    graph.advertise()
    graph.drive(robot := copy.copy(robot), 3)
    assert graph.status()[1]["captured"] >= 2
    notes = CaptureFolder(tmp_path / "captures/weeding").notes()
    assert {note.model_id for note in notes.values()} == {model_id("sugar-beet")}
    assert any(note.pose for note in notes.values())
    assert len(list(tmp_path.glob("captures/weeding/nir/*"))) == len(notes)

    known = ModelFile.load("sugar-beet", SegmenterMetadata).metadata.known_answer
    nonsense = KnownAnswer.of(known.given, ~np.frombuffer(known.output, "u1"))
    assert "known answer" in offer("damaged", known_answer=nonsense)
    assert "is for crop 'maize'" in offer("maize", crop="maize")
    assert "too coarse" in offer("macro", px_per_mm=50)
    assert "keeping sugar-beet@" in set_model(
        graph.probe, "weeding", "nowhere.onnx", graph.wait_for
    )
    assert graph.arm()
    assert "disarm it first" in offer("sound")
    assert graph.status()[1]["model"] == "sugar-beet"

    assert graph.call(SetBool, "arm", SetBool.Request(data=False))
    assert offer("sound") == ""
    graph.heard["plants"].clear()
    graph.drive(robot, 1)
    values = graph.status()[1]
    assert (values["model"], values["state"]) == ("sound", "disarmed")
    assert graph.heard["plants"]
    assert graph.stop() == 0
    [log] = (tmp_path / "events").iterdir()
    assert [event for event, _ in EventLog(log)].count(Forget()) == 1
