"""What a node captures, and what it does with a model that it is offered."""

import copy

import numpy as np
import pytest

from helpers import NEEDS_ROS

pytest.importorskip("rowsight_msgs", reason=NEEDS_ROS)

from std_srvs.srv import SetBool

from ros.swapping import set_model
from rowsight.inference.model_file import KnownAnswer, ModelFile, SegmenterMetadata, model_id
from rowsight.recordings.captures import CaptureFolder
from rowsight.weeding.event_log import EventLog
from rowsight.weeding.events import Forget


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
