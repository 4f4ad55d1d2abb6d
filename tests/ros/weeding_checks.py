"""What a running weeding node must do, however it was started."""

import subprocess
import sys

import numpy as np

from helpers import INPUTS, MS, bag_of, config
from rowsight import Segmenter
from rowsight.messages import stamp_ns
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot

BAG_DRIVE = Drive(4, 0.5, rate_hz=10)


def it_maps_and_is_disarmed(graph, robot):
    graph.drive(robot, 2.5)
    assert graph.status()[1]["runtime"] == Segmenter.load("sugar-beet").runtime
    assert {(m.state, len(m.pulses)) for m in graph.heard["commands"]} == {("disarmed", 0)}
    mask, overlay, grid, plants = (
        graph.heard[name][-1] for name in ("mask", "overlay", "weed_map", "plants")
    )
    assert (mask.width, mask.encoding, set(mask.data)) == (1296, "mono8", {0, 1, 2})
    assert overlay.encoding == "rgb8"

    cells = np.reshape(grid.data, (grid.info.height, grid.info.width))
    origin = np.array([grid.info.origin.position.x, grid.info.origin.position.y])
    beets = [p for p in plants.plants if p.kind == "crop" and p.area_mm2 > 600]
    truth = np.array([(p.x_m, p.y_m) for p in robot.ground.plants if p.class_id == 1])
    offsets = [np.hypot(*(truth - (p.position.x, p.position.y)).T).min() for p in beets]
    assert len(beets) > 4
    assert np.median(offsets) < 0.003
    crop_cells = origin + (np.argwhere(cells == 25)[:, ::-1] + 0.5) * grid.info.resolution
    assert np.linalg.norm(crop_cells[:, None] - truth, axis=-1).min(axis=1).mean() < 0.03


def health(config_path, *options):
    command = [sys.executable, "-m", "rowsight_ros.health", "--config", config_path, *options]
    return subprocess.run(command, capture_output=True, text=True)


def write_bag(folder, ground=None):
    return bag_of(SimulatedRobot(config(), BAG_DRIVE, ground).read(INPUTS), folder / "bag")


def it_sprays_on_the_bags_clock_as_a_dry_run(graph):
    graph.wait_for(lambda: any(schedule.pulses for schedule in graph.heard["commands"]))
    sprayed = next(schedule for schedule in graph.heard["commands"] if schedule.pulses)
    assert 0 < stamp_ns(sprayed) - BAG_DRIVE.start_ns < 4100 * MS
    graph.wait_for(lambda: graph.status("valves")[1]["edges"])
    assert graph.status("valves")[1]["dry_run"] == "True"
