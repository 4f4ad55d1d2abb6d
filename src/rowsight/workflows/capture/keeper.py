"""Keeps a capture folder filled with the best frames so far, within its budget."""

import time
from pathlib import Path

from rowsight.camera import likeness
from rowsight.config_file import CaptureSettings
from rowsight.errors import RowsightError
from rowsight.motion import MILLISECOND, SECOND
from rowsight.recordings.captures import CaptureFolder, Note, encoded
from rowsight.workflows.capture.selection import Candidate, displaced
from rowsight.workflows.capture.shots import Shot


class Pace:
    """Lets frames through at a rate, by their stamps."""

    def __init__(self, rate_hz: float) -> None:
        self._period_ns = 0.99 * SECOND / rate_hz
        self._last_ns: int | None = None

    def admits(self, stamp_ns: int) -> bool:
        if self._last_ns is not None and 0 < stamp_ns - self._last_ns < self._period_ns:
            return False
        self._last_ns = stamp_ns
        return True


class Keeper:
    """The frames that the folder holds already compete with the new ones."""

    def __init__(self, folder: Path, settings: CaptureSettings) -> None:
        self._folder, self._limits = CaptureFolder(folder), (settings.frames, settings.budget_bytes)
        self.kept: list[Candidate] = []
        self.offered = 0
        for name, note in self._folder.notes().items():
            self.kept.append(frame := Candidate.of(note))
            frame.name, frame.size_bytes = name, self._folder.size_of(name)
        if len(self.kept) > settings.frames or self.size_bytes > settings.budget_bytes:
            raise RowsightError(
                f"{folder}: holds {len(self.kept)} frames of {self.size_bytes / 1e6:.0f} MB, which "
                "is over the budget already; raise that, or use another folder"
            )

    @property
    def size_bytes(self) -> int:
        return sum(frame.size_bytes for frame in self.kept)

    def offer(self, shot: Shot, model_id: str) -> None:
        self.offered += 1
        small = likeness.thumbnail(shot.rgb).tobytes()
        new = Candidate.of(note := Note(**shot.facts, model_id=model_id, thumbnail=small))
        if note.pose and note.px_per_mm:
            new.place = complex(*note.pose[:2])
            new.view_m = min(shot.rgb.shape[:2]) / note.px_per_mm / 1000
        # Encoding is most of the work, so a guess at the size decides first.
        new.size_bytes = self.size_bytes // max(len(self.kept), 1)
        if displaced(new, self.kept, *self._limits) is None:
            return
        files = encoded(note, shot.rgb, shot.nir)
        new.size_bytes = sum(map(len, files.values()))
        if new.size_bytes > self._limits[1]:
            raise RowsightError(f"one frame takes {new.size_bytes / 1e6:.1f} MB, over the budget")
        if (losers := displaced(new, self.kept, *self._limits)) is None:
            return
        for loser in losers:
            self.kept.remove(loser)
            if not self._folder.is_labelled(loser.name):
                self._folder.remove(loser.name)
        new.name = self._folder.add(_name(note.stamp_ns), files)
        self.kept.append(new)


def _name(stamp_ns: int) -> str:
    seconds, rest_ns = divmod(stamp_ns, SECOND)
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime(seconds)) + f"-{rest_ns // MILLISECOND:03}"
