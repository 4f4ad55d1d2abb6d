"""A belt of simulated trays, read like a recording."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from rowsight import messages
from rowsight.motion import MILLISECOND, SECOND
from rowsight.simulation.trays.photo import Photo, photograph
from rowsight.simulation.trays.seedlings import FIRST_DAY, LAST_DAY
from rowsight.simulation.trays.sowing import Crop
from rowsight.streams import Input, Received
from rowsight.trays.config import TrayConfig
from rowsight.trays.perception import TRIGGER_TYPE

_START_NS, _TRAY_NS = 1_800_000_000 * SECOND, 20 * SECOND
_CELL_PX = 90


@dataclass(frozen=True)
class Batch:
    """Trays whose ages are spread evenly over some days."""

    trays: int = 12
    days: tuple[float, float] = (FIRST_DAY, LAST_DAY)
    species: str = "tomato"
    seed: int = 0


class Belt:
    """Sends a trigger and then a frame for each tray. `photo` and `day` are the latest tray's."""

    name = "simulated trays"
    photo: Photo
    day: float

    def __init__(self, config: TrayConfig, batch: Batch) -> None:
        self._config, self._batch = config, batch
        self.frames: int | None = batch.trays
        self.warnings: list[str] = []
        self.types, self.qos = {config.trigger_topic: TRIGGER_TYPE}, dict[str, str]()

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        tray, batch = self._config.tray, self._batch
        size = tray.image_px or ((tray.columns + 4) * _CELL_PX, (tray.rows + 3) * _CELL_PX)
        for number, self.day in enumerate(np.linspace(*batch.days, batch.trays).tolist()):
            rng = np.random.default_rng([batch.seed, number])
            self.photo = photograph(
                Crop(tray.layout, self.day, batch.species), rng, size, tray.taught_grid()
            )
            stamp_ns = _START_NS + number * _TRAY_NS
            trigger = messages.build(
                TRIGGER_TYPE, header=messages.header(stamp_ns, ""), tray_id=number + 1
            )
            yield Received("trigger", stamp_ns, trigger)
            stamp_ns += round((self._config.camera.settle_ms + 10) * MILLISECOND)
            yield Received("rgb", stamp_ns, messages.image(self.photo.rgb, stamp_ns))
