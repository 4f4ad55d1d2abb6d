"""The nodes as processes on real DDS, with the simulated robot on the same cores."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import scenes

from rowsight import shipped
from rowsight_ros import demo
from rowsight_ros.executor import executing, ros
from rowsight_ros.isolation import isolate
from rowsight_ros.listener import Listener

_NODES = {"weeding": "demo", "tray": "transplanter", "orchard": "orchard"}
_DRIVES = (
    (scenes.VGA, 31, 18, False),
    *((scenes.USUAL, 15, nozzles, False) for nozzles in (1, 48, 18)),
    (scenes.USUAL, 15, 18, True),
    ((2592, 1932), 5, 18, False),
)
_SECONDS, _STARTS = 15, 5


def table(scratch: Path) -> Iterator[list[str]]:
    yield ["node", "ready after", "frames mapped", "frame to commands: median", "p99"]
    isolate("camera")
    for node, config in _NODES.items():
        if node == "tray":  # its journal goes beside its config
            config = str(scratch / "trays.yaml")
            Path(config).write_bytes((shipped.CONFIGS / "transplanter.yaml").read_bytes())
        yield [f"{node}, as shipped", _ready(node, config), "", "", ""]
    with ros():
        for number, (size, rate_hz, nozzles, captures) in enumerate(_DRIVES):
            config_path = scenes.weeder(
                scratch / str(number), size, nozzles, **dict.fromkeys(["capture"] * captures)
            )
            ready = _ready("weeding", str(config_path))
            with executing(listener := Listener(demo.NAMESPACE)):
                demo.drive(config_path, _SECONDS, listener, rate_hz=rate_hz)
            latency = listener.latencies.summary() or {}
            name = (
                f"{size[0]}x{size[1]} at {rate_hz} Hz, boom of {nozzles}" + ", capturing" * captures
            )
            mapped = f"{listener.status['mapped']} of {_SECONDS * rate_hz}"
            yield [name, ready, mapped, *(f"{latency[key]:.1f} ms" for key in ("median", "p99"))]


def _ready(node: str, config: str) -> str:
    """From the start of the process until it is active, with its model checked."""
    command = [sys.executable, "-m", f"rowsight_ros.{node}_node", "--activate"]
    command += ["--ros-args", "-p", f"config:={config}"]
    seconds = []
    for _ in range(_STARTS):
        started = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr or () if line.endswith(": active\n"))
            seconds.append(time.perf_counter() - started)
            process.terminate()
    return f"{statistics.median(seconds):.1f} s"
