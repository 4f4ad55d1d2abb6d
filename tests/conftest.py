import os
from pathlib import Path

import hypothesis
import pytest

from helpers import INPUTS
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.weeding.config import WeedingConfig

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public data sets, which are not part of the project."""
    folder = os.environ.get("ROWSIGHT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set ROWSIGHT_DATA to the folder that holds the public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def robot():
    return SimulatedRobot(WeedingConfig.load("demo"), Drive())


@pytest.fixture(scope="session")
def scene(robot):
    """A simulated frame with beets and weeds: RGB, NIR and true labels."""
    pose = robot.drive.pose_in_field(robot.drive.start_ns + 10**9)
    return tuple(robot.photograph(layer, pose) for layer in ("rgb", "nir", "labels"))


@pytest.fixture(scope="session")
def drive(robot):
    """The messages of two seconds at 0.8 m/s, with twelve frames."""
    moving = SimulatedRobot(WeedingConfig.load("demo"), Drive(2, 0.8, rate_hz=6), robot.ground)
    return list(moving.read(INPUTS))
