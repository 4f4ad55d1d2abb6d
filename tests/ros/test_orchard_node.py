"""The orchard node as a process on real DDS."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from helpers import NEEDS_ROS
from orchard_helpers import orchard_config_file

pytest.importorskip("vision_msgs", reason=NEEDS_ROS)


from ros import orchard_checks
from rowsight_ros.executor import standalone
from rowsight_ros.isolation import isolate, transport


def test_the_node_counts_as_the_simulator_does_and_outlives_a_bad_frame(tmp_path):
    config = orchard_config_file(tmp_path, capture={"frames": 3})
    isolate("camera")
    with standalone("probe") as probe, ExitStack() as stack:
        command = [sys.executable, "-m", "rowsight_ros.orchard_node", "--activate", "--ros-args"]
        command += ["-p", f"config:={config}"]
        node = stack.enter_context(subprocess.Popen(command, env=os.environ | transport("camera")))
        stack.callback(node.terminate)
        orchard_checks.it_counts_and_outlives_a_bad_frame(config, probe, stack)
    assert node.returncode == 0
    assert len(list(tmp_path.glob("captures/orchard/rgb/*"))) == 3
