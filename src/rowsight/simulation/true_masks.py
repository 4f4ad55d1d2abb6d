"""A segmenter that is never wrong, to test geometry and timing apart from any model."""

from collections.abc import Sequence

import cv2
import numpy as np

from rowsight.camera.bands import Band, split_bands
from rowsight.classes import CROP, WEED
from rowsight.simulation.ground import LABEL_BITS
from rowsight.weeding.segmenter import Segmentation, Segmenter


class TrueMasks(Segmenter):
    """Reads the classes out of a photograph of a ground's `labelled_rgb`."""

    name = "true masks"

    def bands_read(self, offered: Sequence[Band]) -> tuple[Band, ...]:
        return ("B",)

    def segment(
        self,
        rgb: np.ndarray | None = None,
        nir: np.ndarray | None = None,
        *,
        px_per_mm: float | None = None,
    ) -> Segmentation:
        labels = split_bands(["B"], rgb, None)[0] & LABEL_BITS
        plants, crops = cv2.inRange(labels, (CROP,), (WEED,)), cv2.inRange(labels, (CROP,), (CROP,))
        # Like a model's, the score holds over the soil around a plant.
        return Segmentation(plants, 255 - cv2.dilate(crops, np.ones((7, 7), np.uint8)))
