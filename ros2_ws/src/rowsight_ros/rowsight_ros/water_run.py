"""Leave calibration marks with water while you drive straight ahead, and write their sheet."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from rclpy.node import Node
from rclpy.utilities import remove_ros_args

from rowsight.actuators.valve_driver import ValveDriver
from rowsight.cli import options, reporting_errors
from rowsight.errors import RowsightError
from rowsight.motion import MILLISECOND
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.intake import Intake, read_pose
from rowsight.weeding.mark_sheet import MEASURED, write_sheet
from rowsight.weeding.schedule import Pulse
from rowsight.weeding.water_run import WaterRun
from rowsight.workflows.valves import open_valves, wait_until_ready
from rowsight_ros import topics
from rowsight_ros.executor import standalone
from rowsight_ros.subscriptions import subscribe_to_all

_MAX_AGE_NS = 150 * MILLISECOND


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    options.add_config(parser)
    parser.add_argument("--out", metavar="SHEET", type=Path, default=Path("marks.csv"))
    options.add_dry_run(parser)
    args = parser.parse_args(remove_ros_args(sys.argv)[1:])
    return reporting_errors(lambda: _run(args.config, args.out, dry_run=args.dry_run))


def _run(path: Path, out: Path, *, dry_run: bool) -> None:
    if out.exists():
        raise RowsightError(f"{out}: exists, and may hold measurements; use another --out")
    config = WeedingConfig.load(path)
    run = WaterRun(len(config.boom.nozzles_y_mm))
    with standalone("water_run") as node:
        sim_time = node.get_parameter("use_sim_time").value
        with open_valves(config, dry_run=dry_run, sim_time=sim_time) as driver:
            wait_until_ready(driver)
            _mark(node, config, driver, run)
    write_sheet(out, run.marks)
    print(f"Stop. Enter {', '.join(MEASURED)} in {out}, then run rowsight calibrate marks.")


def _mark(node: Node, config: WeedingConfig, driver: ValveDriver, run: WaterRun) -> None:
    inputs = Intake(config, use_nir=False).inputs
    heard: list = []
    with ExitStack() as listening:
        wanted = {role: inputs[role] for role in ("odometry", "stop")}
        subscribe_to_all(node, listening, wanted, lambda *received: heard.append(received))
        print(f"Stand still, until {inputs['odometry'].topic} is heard.", flush=True)
        asked_m_s = 0.0
        while not run.is_done:
            node.executor.spin_once(timeout_sec=0.05)
            if asked_m_s and (fault := driver.link.fault):
                raise RowsightError(fault)
            while heard:
                (role, message), now = heard.pop(0), topics.now(node)
                if role == "stop":
                    if message.data:
                        raise RowsightError("the emergency stop was pressed")
                    continue
                pose = read_pose(message, scale=1)
                if not pose.is_finite or abs(now.ros_ns - pose.stamp_ns) > _MAX_AGE_NS:
                    raise RowsightError(f"{inputs[role].topic}: a pose is stale, or not a number")
                if pulse := run.add(pose, now.ros_ns):
                    shift_ns = now.steady_ns - now.ros_ns
                    driver.follow([Pulse(pulse.nozzle, *(ns + shift_ns for ns in pulse[1:]))])
                if run.least_speed_m_s > asked_m_s:
                    pace = "faster than" if asked_m_s else "slowly, but over"
                    asked_m_s = run.least_speed_m_s
                    print(f"Drive straight on, {pace} {asked_m_s:.2f} m/s.", flush=True)


if __name__ == "__main__":
    sys.exit(main())
