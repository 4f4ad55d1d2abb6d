"""A folder of photos, read as a recording of one camera."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from rowsight import messages
from rowsight.errors import RowsightError
from rowsight.motion import SECOND
from rowsight.recordings.bags import Bag
from rowsight.recordings.frame_folder import natural_order
from rowsight.recordings.images import photos_in, read_image
from rowsight.streams import Graph, Input, Received

_MAX_WARNINGS = 10


class Photos:
    """In the natural order of their names, a second apart."""

    def __init__(self, folder: Path) -> None:
        self.name, self._paths = folder.resolve().name, sorted(photos_in(folder), key=natural_order)
        self.frames: int | None = len(self._paths)
        self.warnings: list[str] = []
        self.types: dict[str, str] = {}
        self.qos: dict[str, str] = {}
        self.current_name = ""

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        for number, path in enumerate(self._paths, 1):
            self.current_name = path.name
            try:
                message = messages.image(read_image(path, colour=True), number * SECOND)
            except RowsightError as error:  # an empty message, which is refused as a bad image
                self.warnings = [*self.warnings, str(error)][:_MAX_WARNINGS]
                message = messages.build("sensor_msgs/msg/Image")
            yield Received("rgb", number * SECOND, message)


def open_photos_or_bag(path: Path) -> Graph:
    is_bag = (path / "metadata.yaml").is_file() or not photos_in(path)
    return Bag(path) if is_bag else Photos(path)
