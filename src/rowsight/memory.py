"""How much memory a process holds, and how it keeps it."""

import ctypes
import mmap
import platform
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def resident_mb(pid: int | str = "self") -> float:
    return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * mmap.PAGESIZE / 1e6


def keep_small_blocks() -> None:
    """Once it has freed a block this large, glibc reuses smaller ones instead of unmapping them.

    Otherwise each frame's arrays are paged in anew, which can take longer than filling them.
    This changes no setting, so a library may do it.
    """
    bytes(8_000_000)


def keep_freed_memory() -> None:
    """For a whole program: glibc pages in each block of over 32 MB anew, which doubles the time."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 1_000_000_000)
