"""Reading mcap, sqlite3 and ROS 1 bags, whole or damaged, and writing ROS 2 bags."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from rowsight.errors import RowsightError
from rowsight.files import atomic
from rowsight.messages import typestore
from rowsight.recordings import salvage
from rowsight.recordings.frame_folder import natural_order
from rowsight.streams import Input, Received, Recording, describe_qos

_MARK = "rowsight_format_version"
_SCANNERS = {
    ".mcap": salvage.scan_mcap,
    ".db3": salvage.scan_sqlite,
    ".bag": salvage.scan_ros1,
    ".active": salvage.scan_ros1,
}


class Bag:
    """A bag's folder or one of its files. A folder of ROS 1 bags is read as one recording."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.resolve().name, path
        self.frames: int | None = None
        self.warnings: list[str] = []
        if not path.exists():
            raise RowsightError(f"{path}: no such file or folder")
        candidates = sorted(path.iterdir(), key=natural_order) if path.is_dir() else [path]
        self._files = [file for file in candidates if file.suffix in _SCANNERS]
        if not self._files and not (path / "metadata.yaml").is_file():
            raise RowsightError(f"{path}: not a bag (.mcap, .db3, .bag) or a BoniRob folder")
        self.types: dict[str, str] = {}
        self.qos: dict[str, str] = {}
        """Both by topic, once reading has begun."""

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        roles: dict[str, list[str]] = {}
        for role, wanted in inputs.items():
            roles.setdefault(absolute_topic(wanted.topic), []).append(role)
        ros_1 = bool(self._files) and _SCANNERS[self._files[0].suffix] is salvage.scan_ros1
        deserialize: Callable[[memoryview, str], Any] = typestore().deserialize_cdr
        if ros_1:
            deserialize = get_typestore(Stores.ROS1_NOETIC).deserialize_ros1

        whole = (
            None
            if ros_1 and len(self._files) > 1
            else _open(self._files[0] if ros_1 else self._path)
        )
        parts = [(self._path, whole)] if whole else ((file, _open(file)) for file in self._files)
        if whole:
            self.types = {absolute_topic(c.topic): c.msgtype for c in whole.connections}
            self.qos = {
                absolute_topic(c.topic): describe_qos(
                    reliable=offer.reliability.name == "RELIABLE",
                    latched=offer.durability.name == "TRANSIENT_LOCAL",
                )
                for c in whole.connections
                for offer in getattr(c.ext, "offered_qos_profiles", ())
            }
            self._check(inputs)
            rgb = absolute_topic(inputs["rgb"].topic)
            self.frames = sum(
                c.msgcount for c in whole.connections if absolute_topic(c.topic) == rgb
            )
        count = 0
        for file, reader in parts:
            try:
                for topic, type_name, arrival_ns, data in _records(file, reader, roles):
                    self.types[topic := absolute_topic(topic)] = type_name
                    for role in roles.get(topic, ()):
                        if type_name in inputs[role].types:
                            message = deserialize(memoryview(data), type_name)  # bytes are copied
                            yield Received(role, arrival_ns, message)
                            count += 1
                damaged = reader is None
            except Exception:  # damaged bytes raise errors of any kind in these libraries
                damaged = True
            if damaged:
                self.warnings.append(
                    f"{file.name} is truncated or damaged: replayed the {count} messages "
                    "before the damage"
                )
                break
        if not self.types and not whole:
            raise RowsightError(f"{self._path}: empty, or damaged before its first message")
        self._check(inputs)

    def _check(self, inputs: Mapping[str, Input]) -> None:
        for topic, types, required in inputs.values():
            if required and self.types.get(absolute_topic(topic)) not in types:
                listing = ", ".join(f"{name} ({kind})" for name, kind in sorted(self.types.items()))
                damage = "".join(f"; {warning}" for warning in self.warnings)
                raise RowsightError(
                    f"{self._path}: no {types[0].rpartition('/')[2]} topic {topic}. "
                    f"It has: {listing or 'no topics'}{damage}"
                )


def absolute_topic(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _open(path: Path) -> Any:
    """A reader that uses the bag's index, or None if that is missing or damaged."""
    unclosed_journals = path.glob("*.db3-wal") if path.is_dir() else [Path(f"{path}-wal")]
    if any(journal.is_file() and journal.stat().st_size for journal in unclosed_journals):
        return None
    try:
        is_ros_1 = _SCANNERS.get(path.suffix) is salvage.scan_ros1 and path.is_file()
        reader = (rosbag1.Reader if is_ros_1 else rosbag2.Reader)(path)
        reader.open()
    except PermissionError:
        raise
    except Exception:  # as above
        return None
    return reader


def _records(file: Path, reader: Any, topics: Mapping[str, object]) -> Iterator[salvage.Record]:
    if reader is None:
        yield from _SCANNERS[file.suffix](file)
        return
    with closing(reader):
        for connection in reader.connections:  # so that every topic is known, read or not
            if absolute_topic(connection.topic) not in topics:
                yield connection.topic, connection.msgtype, 0, b""
        if wanted := [c for c in reader.connections if absolute_topic(c.topic) in topics]:
            for connection, arrival_ns, data in reader.messages(wanted):
                yield connection.topic, connection.msgtype, arrival_ns, data


BagWriter = Callable[[str, int, Any], None]
"""Writes a message to a topic at a time."""


@contextmanager
def recording_to(folder: Path, recording: Recording) -> Iterator[Any]:
    """The same recording, which as it is read also goes to a bag that replaces `folder`."""
    check_replaceable(folder)
    with atomic(folder) as draft, write_bag(draft, compress=True) as write:
        yield _Copying(recording, write)


class _Copying:
    def __init__(self, recording: Recording, write: BagWriter) -> None:
        self._recording, self._write = recording, write

    def __getattr__(self, name: str) -> Any:
        return getattr(self._recording, name)

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        for received in self._recording.read(inputs):
            self._write(absolute_topic(inputs[received.role].topic), *received[1:])
            yield received


def check_replaceable(folder: Path) -> None:
    """Refuse to put a bag in the place of anything but a bag that `write_bag` made."""
    if not folder.exists():
        return
    metadata = folder / "metadata.yaml"
    own_files = {metadata, folder / f"{folder.name}.mcap"}
    is_own = folder.is_dir() and set(folder.iterdir()) == own_files
    if not (is_own and _MARK.encode() in metadata.read_bytes()):
        raise RowsightError(f"{folder}: in the way, and not written by Rowsight; use another --out")


@contextmanager
def write_bag(folder: Path, *, compress: bool) -> Iterator[BagWriter]:
    """A new mcap bag that ROS 2 Humble and later can play."""
    writer = rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
    writer.set_custom_data(_MARK, "1")
    if compress:
        writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    connections = {}

    def write(topic: str, time_ns: int, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, kind, typestore=typestore())
        writer.write(connections[topic], time_ns, typestore().serialize_cdr(message, kind))

    with writer:
        yield write
