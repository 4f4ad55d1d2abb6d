"""docs/new-field.md, as it is written, against a real node."""

import copy
import re
import shlex
import subprocess
import sys
from pathlib import Path

from helpers import rowsight, summary
from rowsight import shipped
from rowsight.inference.model_file import ModelFile, SegmenterMetadata
from rowsight.recordings.captures import CaptureFolder
from rowsight.recordings.drawings import labelme
from rowsight.recordings.drawings.masks import outlines
from rowsight.settings import read_yaml
from rowsight.simulation.drive import Drive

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
