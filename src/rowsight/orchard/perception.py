"""From a frame's messages to what the tracker needs. It keeps nothing between frames."""

from typing import NamedTuple

import cv2
import numpy as np

from rowsight.camera.bands import resample, size_wh
from rowsight.camera.decoding import ImageDecoder, decode_depth
from rowsight.errors import RowsightError
from rowsight.messages import stamp_ns
from rowsight.orchard import depth
from rowsight.orchard.config import OrchardCamera
from rowsight.orchard.detector import Detector
from rowsight.orchard.intake import Frame
from rowsight.orchard.tracker import Observation

_THUMBNAIL_WH = (160, 96)
_FAINT = 0.5  # of the least score: such a box keeps a track alive, and cannot start one


class Sighting(NamedTuple):
    observation: Observation
    rgb: np.ndarray
    depth_fault: str


class OrchardPerception:
    def __init__(self, camera: OrchardCamera, detector: Detector) -> None:
        self.detector = detector
        self._decoder = ImageDecoder(colour=True, bits=camera.rgb.bits)

    def observe(self, frame: Frame) -> Sighting:
        """Raises `BadImageError` for a colour image that cannot be read."""
        rgb, least = self._decoder.decode(frame.rgb), self.detector.min_score
        thumbnail = cv2.cvtColor(resample(rgb, *_THUMBNAIL_WH), cv2.COLOR_RGB2GRAY)
        found = self.detector.detect(rgb, min_score=_FAINT * least)
        fruit_m, fault = np.full((len(found), 4), np.nan), ""
        if frame.depth is not None and frame.intrinsics:
            try:
                frame.intrinsics.check_size(rgb)
                fruit_m = depth.measure(found.boxes, *decode_depth(frame.depth), frame.intrinsics)
            except RowsightError as error:
                fault = f"{error}, so no sizes"
        is_sure = found.scores >= least
        seen = Observation(stamp_ns(frame.rgb), size_wh(rgb), thumbnail, found, is_sure, fruit_m)
        return Sighting(seen, rgb, fault)
