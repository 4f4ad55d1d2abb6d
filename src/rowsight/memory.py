"""How much memory a process holds."""

import mmap
from pathlib import Path


def resident_mb(pid: int | str = "self") -> float:
    return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * mmap.PAGESIZE / 1e6
