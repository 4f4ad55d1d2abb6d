"""What replay reads: a bag, a BoniRob folder or a simulated drive."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol


class Input(NamedTuple):
    """A topic that a pipeline reads."""

    topic: str
    types: tuple[str, ...]
    required: bool = True


class Received(NamedTuple):
    role: str
    arrival_ns: int
    message: Any


class Recording(Protocol):
    name: str
    frames: int | None
    """How many there are, if that is known before reading them."""
    warnings: list[str]

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        """The messages for each role, such as `rgb` or `odometry`, in order of arrival."""


class Graph(Recording, Protocol):
    """A recording that, once it is being read, can say what it holds."""

    types: dict[str, str]
    qos: dict[str, str]
    """Both by topic."""


def describe_qos(*, reliable: bool, latched: bool) -> str:
    return ("reliable" if reliable else "best effort") + ", transient local" * latched
