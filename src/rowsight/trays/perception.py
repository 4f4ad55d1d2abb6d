"""From a camera's message to a tray's grades."""

from typing import Any, NamedTuple

import numpy as np

from rowsight import messages
from rowsight.camera.decoding import IMAGE_TYPES, BadImageError, ImageDecoder
from rowsight.streams import Input
from rowsight.trays.config import TrayConfig
from rowsight.trays.events import Graded
from rowsight.trays.finder import TrayError
from rowsight.trays.grader import Grading, TrayGrader

TRIGGER_TYPE = "rowsight_msgs/msg/TrayTrigger"


class Sighting(NamedTuple):
    graded: Graded
    stamp_ns: int
    rgb: np.ndarray | None
    grading: Grading | None = None


def tray_inputs(config: TrayConfig) -> dict[str, Input]:
    return {
        "rgb": Input(config.camera.topic, IMAGE_TYPES),
        "trigger": Input(config.trigger_topic, (TRIGGER_TYPE,), required=False),
        "taken": Input(config.taken_topic, (TRIGGER_TYPE,), required=False),
    }


class TrayPerception:
    def __init__(self, config: TrayConfig, grader: TrayGrader) -> None:
        self._tray, self.grader = config.tray, grader
        self._decoder = ImageDecoder(colour=True, bits=config.camera.bits)
        self.inputs = tray_inputs(config)

    def observe(self, message: Any, tray_id: int, photo: int) -> Sighting:
        rgb, stamp_ns = None, messages.stamp_ns(message)
        try:
            grading = self._tray.grade(self.grader, rgb := self._decoder.decode(message))
        except (TrayError, BadImageError) as error:
            cause = error.cause if isinstance(error, TrayError) else "bad_image"
            return Sighting(Graded(tray_id, photo, None, cause, str(error)), stamp_ns, rgb)
        return Sighting(Graded(tray_id, photo, grading.grades), stamp_ns, rgb, grading)

    def warm_up(self) -> None:
        self.grader.warm_up(self._tray.layout)
