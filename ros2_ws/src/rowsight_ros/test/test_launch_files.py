"""For `colcon test`: each launch file's launch_testing test, from the repository's `tests`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[4] / "tests"

pytest.importorskip(
    "launch_testing", reason="launch comes with an installed ROS 2, and not with the wheels"
)


@pytest.mark.parametrize(
    "name", sorted(path.name.partition(".")[0] for path in TESTS.parent.glob("launch/*.launch.py"))
)
def test_launch_file(name):
    runner = "from launch_testing.launch_test import main; main()"
    command = [sys.executable, "-c", runner, TESTS / f"launching/launch_{name}.py"]
    path = os.pathsep.join([str(TESTS), os.environ.get("PYTHONPATH", "")])
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, timeout=300, check=True)
