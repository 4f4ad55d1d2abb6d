"""Outputs that appear whole or not at all."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rowsight.errors import RowsightError


@contextmanager
def atomic(target: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which replaces `target` on success.

    A `durable` file is on the disk before it does, so that a power cut leaves one or the other.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if durable:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if draft.is_dir() and target.is_dir():
            shutil.rmtree(target)
        draft.replace(target)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """Like `atomic`, for a folder that must not replace anybody's work."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise RowsightError(f"{target}: exists already; use another --out")
    with atomic(target.resolve()) as draft:
        draft.mkdir()
        yield draft


def copy_file(source: Path, target: Path) -> None:
    with atomic(target) as draft:
        shutil.copyfile(source, draft)


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


def write_bytes(target: Path, data: bytes) -> None:
    with atomic(target) as draft:
        draft.write_bytes(data)


def write_json(target: Path, content: object) -> None:
    write_bytes(target, json.dumps(content, indent=2).encode() + b"\n")
