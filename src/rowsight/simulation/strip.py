"""Ground laid from real labelled frames, end to end, each with its top to the front."""

from collections.abc import Sequence

import cv2
import numpy as np

from rowsight.camera.bands import Band
from rowsight.classes import CROP, WEED
from rowsight.errors import RowsightError
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.simulation.ground import Ground, Tile


class Strip(Ground):
    def __init__(
        self, name: str, frames: Sequence[FrameFiles], bands: Sequence[Band], px_per_mm: float
    ) -> None:
        """`bands` are those that every frame must have."""
        self._frames, self._bands = frames, bands
        self._shape: tuple[int, ...] | None = None
        super().__init__(
            f"a strip of {len(frames)} frames of {name}", len(frames), self._load, px_per_mm
        )

    def _load(self, number: int) -> Tile:
        frame = self._frames[number]
        rgb, nir = frame.read(self._bands)
        labels = frame.read_labels(rgb)
        self._shape = self._shape or labels.shape
        if labels.shape != self._shape:
            raise RowsightError(
                f"{frame.rgb}: a strip needs frames of one size, as {self._frames[0].rgb.name}"
            )
        # Each patch of one class is taken for a plant.
        crops, crop_ids = cv2.connectedComponents((labels == CROP).view(np.uint8))
        weed_ids = cv2.connectedComponents((labels == WEED).view(np.uint8))[1]
        ids = np.where(weed_ids, weed_ids + crops, crop_ids).astype(np.uint16)
        layers = rgb, rgb[..., 1] if nir is None else nir, labels, ids
        return Tile(*(np.ascontiguousarray(layer[::-1, ::-1].swapaxes(0, 1)) for layer in layers))
