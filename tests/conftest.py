import os
from contextlib import ExitStack
from pathlib import Path

import hypothesis
import pytest

from helpers import INPUTS, NEEDS_ROS
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.weeding.config import WeedingConfig

pytest.register_assert_rewrite("ros.weeding_checks", "ros.tray_checks", "ros.orchard_checks")
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the endurance tests in full")


def pytest_configure():
    """Give each worker its own cores, so that no library's threads spin on another's."""
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        cores = sorted(os.sched_getaffinity(0))
        share = min(int(os.environ["PYTEST_XDIST_WORKER_COUNT"]), len(cores))
        os.sched_setaffinity(0, cores[int(worker.removeprefix("gw")) % share :: share])


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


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


@pytest.fixture
def graph(tmp_path):
    """Nodes as processes on real DDS."""
    pytest.importorskip("rowsight_msgs", reason=NEEDS_ROS)
    from ros.graph import Graph
    from rowsight_ros.isolation import isolate

    isolate("camera")
    with Graph(tmp_path) as running:
        yield running


@pytest.fixture
def transplanter(tmp_path):
    """The tray node and its Modbus bridge, not yet started."""
    pytest.importorskip("rowsight_msgs", reason=NEEDS_ROS)
    from ros.tray_checks import Transplanter, write_config
    from rowsight_ros.executor import standalone
    from rowsight_ros.isolation import isolate

    isolate("camera")
    with standalone("probe") as probe, ExitStack() as stack:
        yield Transplanter(write_config(tmp_path), probe, stack)
