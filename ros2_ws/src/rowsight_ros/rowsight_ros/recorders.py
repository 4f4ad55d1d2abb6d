"""What the weeding node writes to disk."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rowsight.motion import Now
from rowsight.weeding import event_log
from rowsight.weeding.controller import Step
from rowsight.weeding.events import Event
from rowsight.weeding.georeference import utm_epsg, utm_projection
from rowsight_ros.workers import Recorder

_MAX_UNWRITTEN_EVENTS, _MAX_UNWRITTEN_STEPS = 1000, 20_000  # a step is far smaller than a frame


def record_events(folder: Path) -> Recorder[tuple[Event, Now]]:
    path = folder / f"events-{time.time_ns()}{event_log.SUFFIX}"

    @contextmanager
    def log() -> Iterator[Callable[[tuple[Event, Now]], object]]:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(event_log.HEADER)
            yield lambda entry: file.write(event_log.encode(*entry))

    return Recorder(path, log(), _MAX_UNWRITTEN_EVENTS)


def record_maps(folder: Path, node_name: str, cell_mm: float) -> Recorder[Step]:
    """Each run gets a folder of its own, under the node's."""
    from rowsight.reports.gis import GisMaps, mend_maps  # a node without GNSS starts sooner

    runs = folder / node_name.strip("/")
    run = runs / time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime())
    while run.exists():  # a clock without a battery repeats itself
        run = run.with_name(run.name + "_")
    utm_projection(utm_epsg(0, 0))  # loading the library later would stall the controller

    @contextmanager
    def maps() -> Iterator[Callable[[Step], object]]:
        for earlier in runs.glob("*"):
            mend_maps(earlier)
        yield GisMaps(run, cell_mm).add

    return Recorder(run, maps(), _MAX_UNWRITTEN_STEPS)
