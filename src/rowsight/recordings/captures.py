"""A capture: a frame folder in which each frame has a note of where it is from."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rowsight.camera.likeness import THUMBNAIL_WH
from rowsight.config_file import Job
from rowsight.files import write_bytes
from rowsight.recordings.images import encode_image
from rowsight.settings import read_json, validate

FORMAT_VERSION = 1

_THUMBNAIL_BYTES = 3 * THUMBNAIL_WH[0] * THUMBNAIL_WH[1]


class Note(BaseModel):
    """docs/formats.md describes each field."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format_version: int = Field(FORMAT_VERSION, le=FORMAT_VERSION)
    job: Job
    model_id: str
    stamp_ns: int
    pose: tuple[float, float, float] | None = None
    px_per_mm: float | None = None
    tray: tuple[int, int] | None = None
    corners_px: list[tuple[float, float]] | None = None
    doubt: float
    shares: tuple[float, float, float]
    thumbnail: bytes = Field(min_length=_THUMBNAIL_BYTES, max_length=_THUMBNAIL_BYTES)


def note_of(image: Path) -> Note | None:
    """Of an image in a capture's `rgb/`."""
    path = image.parent.with_name("notes") / f"{image.stem}.json"
    return validate(Note, read_json(path), path) if path.is_file() else None


def encoded(note: Note, rgb: np.ndarray, nir: np.ndarray | None) -> dict[str, bytes]:
    """A frame's files by subfolder. The RGB image comes last, as it stands for the whole."""
    images = {"nir": nir, "rgb": rgb}
    files = {name: encode_image(x, ".png") for name, x in images.items() if x is not None}
    return {"notes": note.model_dump_json().encode()} | files


class CaptureFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def notes(self) -> dict[str, Note]:
        """By name. Images that have no note are someone else's, and are never touched."""
        found = {path.stem: note_of(path) for path in sorted(self._folder.glob("rgb/*.png"))}
        return {name: note for name, note in found.items() if note}

    def size_of(self, name: str) -> int:
        return sum(path.stat().st_size for path in self._paths(name).values() if path.exists())

    def is_labelled(self, name: str) -> bool:
        return any(self._folder.glob(f"labels/{name}.*")) or (
            self._paths(name)["rgb"].with_suffix(".json").exists()
        )

    def add(self, name: str, files: dict[str, bytes]) -> str:
        """Returns the name that it got, since a clock without a battery repeats itself."""
        while any(path.exists() for path in self._paths(name).values()):
            name += "_"
        for subfolder, content in files.items():
            write_bytes(self._paths(name)[subfolder], content)
        return name

    def remove(self, name: str) -> None:
        for path in self._paths(name).values():
            path.unlink(missing_ok=True)

    def _paths(self, name: str) -> dict[str, Path]:
        suffixes = {"rgb": "png", "nir": "png", "notes": "json"}
        return {sub: self._folder / sub / f"{name}.{end}" for sub, end in suffixes.items()}
