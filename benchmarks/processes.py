"""What a whole command costs."""

import subprocess
import sys
import time
from typing import NamedTuple

# A child's peak counts from its parent's size at the fork, so it reads its own as it ends.
_MEASURED = """
import sys
from rowsight.cli import main
status = main()
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mb:.0f} MB"


def rowsight(*arguments: object) -> Cost:
    started, command = time.perf_counter(), [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"rowsight {arguments}: {done.stderr}")
    return Cost(time.perf_counter() - started, int(done.stdout.split()[-1]) * 1024 / 1e6)
