"""Compiled networks on disk. A file holds the SHA-256 of its content, which no runtime checks."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

_DIGEST_BYTES = 32


def folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rowsight", name)


def sealed(content: bytes) -> bytes:
    return hashlib.sha256(content).digest() + content


def read_sealed(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    with suppress(OSError):
        stored = path.read_bytes()
        if stored == sealed(content := stored[_DIGEST_BYTES:]):
            return content
    return None


def trim(folder: Path, most_bytes: int) -> None:
    """Delete the oldest files, until the rest fit."""
    files = [(path.stat(), path) for path in folder.iterdir() if path.is_file()]
    for status, path in sorted(files, key=lambda entry: -entry[0].st_mtime):
        if (most_bytes := most_bytes - status.st_size) < 0:
            path.unlink()
