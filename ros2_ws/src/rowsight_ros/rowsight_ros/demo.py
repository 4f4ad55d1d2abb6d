"""`make demo`: a simulated robot, the weeding node and a listener, as three ROS 2 processes."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from rowsight import shipped
from rowsight.cli import reporting_errors
from rowsight.cli.options import between
from rowsight.errors import RowsightError
from rowsight.memory import resident_mb
from rowsight.reports.text import run_summary
from rowsight.reports.weeding import record_run
from rowsight.settings import read_yaml
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.simulation.truth import Truth
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.controller import Controller
from rowsight.workflows.replay.weeding import replay_events
from rowsight_ros.executor import executing, ros
from rowsight_ros.isolation import isolate
from rowsight_ros.listener import Listener

NAMESPACE = "/demo"
_START_UP_S = 60


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=between(2, 3600), default=15)
    parser.add_argument(
        "--rate-hz", type=between(1, 100), default=Drive.rate_hz, help="lower it on a slow computer"
    )
    parser.add_argument("--out", type=Path, default=Path("out/demo"))
    parser.add_argument("--bridge", action="store_true", help="add the valve bridge, as a dry run")
    args = parser.parse_args()
    isolate()
    with ros(), tempfile.TemporaryDirectory() as scratch:
        return reporting_errors(lambda: print(run_summary(_demo(Path(scratch), args), args.out)))


def _demo(scratch: Path, args: argparse.Namespace) -> dict[str, Any]:
    seconds, rate_hz, bridge = args.seconds, args.rate_hz, args.bridge
    path = scratch / "demo.yaml"
    settings = read_yaml(shipped.CONFIGS / "demo.yaml") | {"output": {"events_folder": "."}}
    if bridge:
        settings["valves"] = {"channel": "none", "dry_run": True}
    path.write_text(json.dumps(settings), encoding="utf-8")
    print("Starting the weeding node and the simulated robot, on shared memory only")
    config, listener = WeedingConfig.load(path), Listener(NAMESPACE)
    with executing(listener):
        start_ns, memory_mb = drive(path, seconds, listener, bridge=bridge, rate_hz=rate_hz)

    driven = Drive(seconds, rate_hz=rate_hz, start_ns=start_ns)
    truth, controller = Truth(config, SimulatedRobot(config, driven)), Controller(config)
    status, sent = listener.status, len(driven.frame_stamps)
    skipped = {k.removeprefix("skipped_"): int(n) for k, n in status.items() if "skipped_" in k}
    with record_run(args.out, config, controller) as record:
        record.on_step, record.samples = truth.follow, listener.samples
        log, end_ns = next(scratch.glob("events-*")), driven.frame_stamps.stop
        facts = replay_events(log, config, controller, record, end_ns) | {
            "source": "a simulated field, live on ROS 2",
            "runtime": status["runtime"],
            "frames": sent,
            "skipped": skipped | {"lost_in_transport": sent - int(status["frames"])},
            "node_memory_mb": [round(part.max()) for part in np.array_split(memory_mb, 5)],
        }
        if bridge:
            timing = {k: float(n) for k, n in listener.bridge.items() if k.startswith("edge_")}
            facts["bridge"] = timing | {"edges": int(listener.bridge["edges"])}
        return record.finish(facts | truth.scores(), listener.latencies)


def drive(
    config: Path,
    seconds: float,
    listener: Listener,
    *,
    bridge: bool = False,
    rate_hz: float = Drive.rate_hz,
) -> tuple[int, np.ndarray]:
    """Run the processes, and return the drive's first stamp and the node's memory over time."""
    ros_args = ["--ros-args", "-p", f"config:={config}", "-r", f"__ns:={NAMESPACE}"]
    options = ["--activate", *ros_args, "--log-level", "warn"]
    valves = _process("valve_node", *options) if bridge else nullcontext()
    with valves, _process("weeding_node", *options) as node:
        deadline = time.monotonic() + _START_UP_S
        while not listener.status:
            if node.poll() is not None or time.monotonic() > deadline:
                raise RowsightError("the weeding node did not start")
            listener.listen(0.1)
        with _process("simulated_robot", str(config), str(seconds), str(rate_hz)) as robot:
            memory_mb: list[float] = []
            with tqdm(
                desc="weeding",
                total=len(Drive(seconds, rate_hz=rate_hz).frame_stamps),
                unit="frame",
            ) as bar:
                while robot.poll() is None and node.poll() is None:
                    listener.listen(0.25)
                    if listener.state == "disarmed" and listener.latencies.count:
                        listener.arm()
                    bar.set_postfix_str(listener.status["state"], refresh=False)
                    bar.update(int(listener.status["frames"]) - bar.n)
                    memory_mb += [resident_mb(node.pid)] * (bar.n > 0)
                listener.listen(0.6)
                bar.update(int(listener.status["frames"]) - bar.n)
            if robot.poll() != 0 or node.poll() is not None or not robot.stdout:
                raise RowsightError("a process of the demo ended early")
            return int(robot.stdout.readline()), np.array(memory_mb)


@contextmanager
def _process(module: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", f"rowsight_ros.{module}", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


if __name__ == "__main__":
    sys.exit(main())
