"""A BoniRob drive as the Sugar Beets 2016 data set stores it: images and two text files."""

import heapq
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path

from rowsight import messages
from rowsight.errors import RowsightError
from rowsight.motion import SECOND, Pose
from rowsight.recordings.bags import Bag
from rowsight.recordings.frame_folder import find_frames, trailing_number
from rowsight.recordings.images import read_image
from rowsight.streams import Input, Received

_STAMPS = "camera/jai/timestamp/timestamps.txt"
_ODOMETRY = "odometry/odom.txt"
_MAX_WARNINGS = 5


def open_recording(path: Path) -> "BonirobDrive | Bag":
    """A BoniRob drive if the folder is one, and otherwise a bag."""
    return BonirobDrive(path) if (path / "camera/jai").is_dir() else Bag(path)


class BonirobDrive:
    def __init__(self, folder: Path) -> None:
        self.name, self._folder = folder.resolve().name, folder
        self.warnings: list[str] = []
        self.types: dict[str, str] = {}
        self.qos: dict[str, str] = {}
        self._files = find_frames(folder)
        self.frames: int | None = len(self._files)

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        if "rgb_info" in inputs:
            raise RowsightError(f"{self._folder}: has no CameraInfo; set camera.rgb.calibration")
        return heapq.merge(self._odometry(), self._images(inputs), key=lambda m: m.arrival_ns)

    def _odometry(self) -> Iterator[Received]:
        for stamp_ns, (forward, left, turn, x, y, yaw) in _rows(self._folder / _ODOMETRY, 7):
            pose = Pose(stamp_ns, x, y, yaw, forward, left, turn)
            yield Received("odometry", stamp_ns, messages.odometry(pose))

    def _images(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        """An image's number is its line in the file of stamps."""
        stamps = [stamp_ns for stamp_ns, _ in _rows(self._folder / _STAMPS, 1)]
        for frame in self._files:
            if (number := trailing_number(frame.rgb)) is None or number >= len(stamps):
                raise RowsightError(f"{frame.rgb}: {_STAMPS} has no line for this image")
            for role, path in (("rgb", frame.rgb), ("nir", frame.nir)):
                if role in inputs and path:
                    yield Received(role, stamps[number], self._image(path, role, stamps[number]))

    def _image(self, path: Path, role: str, stamp_ns: int) -> object:
        try:
            return messages.image(read_image(path, colour=role == "rgb"), stamp_ns)
        except RowsightError as error:  # an empty message, which is counted as a bad image
            self.warnings = [*self.warnings, str(error)][:_MAX_WARNINGS]
            return messages.build("sensor_msgs/msg/Image", header=messages.header(stamp_ns, ""))


def _rows(path: Path, columns: int) -> Iterator[tuple[int, list[float]]]:
    """The stamp and the other numbers of each line."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if not (words := line.partition("#")[0].split()):
                continue
            try:
                row = int(Decimal(words[0]) * SECOND), [float(word) for word in words[1:]]
            except (ArithmeticError, ValueError):
                words = []
            if len(words) != columns:
                raise RowsightError(
                    f"{path}, line {number}: expected {columns} numbers, not {line.strip()!r:.80}"
                )
            yield row
