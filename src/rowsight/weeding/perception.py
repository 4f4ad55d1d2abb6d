"""The first half of the pipeline: a frame pair in, an observation of the ground out."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from rowsight.camera.bands import resample
from rowsight.camera.calibration import Intrinsics
from rowsight.camera.decoding import ImageDecoder
from rowsight.camera.ground import GroundProjection, Mount
from rowsight.camera.quality import BlindError, Exposure
from rowsight.camera.registration import Registration
from rowsight.errors import RowsightError
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import Observation
from rowsight.weeding.intake import FramePair, Geometry
from rowsight.weeding.segmenter import Segmentation, Segmenter

MAX_VIEW_CELLS = 4_000_000


class FrameError(RowsightError):
    """A frame that cannot be used; `cause` is what it is counted as."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


@dataclass(frozen=True)
class Sighting:
    """An observation, with the images behind it for people to look at."""

    observation: Observation
    rgb: np.ndarray
    nir: np.ndarray | None
    """Aligned to `rgb`."""
    px_per_mm: float
    segmentation: Segmentation


class Perception:
    """Remembers nothing of a frame; it only caches what follows from the calibration."""

    def __init__(self, config: WeedingConfig, segmenter: Segmenter) -> None:
        self._camera, self.segmenter = config.camera, segmenter
        self._cell_m = config.map.cell_mm / 1000
        nir = config.camera.nir
        self._needs_colour = "G" in segmenter.bands_read(config.camera.bands)
        self._rgb_decoder = ImageDecoder(colour=True, bits=config.camera.rgb.bits)
        self._nir_decoder = ImageDecoder(colour=False, bits=nir.bits if nir else None)
        self._registration = lru_cache(maxsize=1)(Registration)
        self._top_view = lru_cache(maxsize=1)(_TopView)

    def warm_up(self, geometry: Geometry) -> None:
        """Compile the network for this camera, if that is known, or raise if it does not suit."""
        if (lens := geometry.intrinsics.get("rgb")) and geometry.mount:
            view = self._top_view(lens, geometry.mount, self._cell_m)
            blank = np.zeros((*lens.size_wh[::-1], 3), np.uint8)
            self.segmenter.segment(blank, blank[..., 0].copy(), px_per_mm=view.px_per_mm)

    def observe(self, pair: FramePair, geometry: Geometry) -> Sighting:
        """Raises `FrameError`. Without its own intrinsics, NIR is taken to be aligned."""
        if not (lens := geometry.intrinsics.get("rgb")):
            topic = self._camera.rgb.camera_info_topic
            raise FrameError("no_calibration", f"{topic}: no usable CameraInfo has arrived")
        if not (mount := geometry.mount):
            raise FrameError("no_calibration", "/tf_static has not given the camera's mount")
        topic, nir, infrared = self._camera.rgb.topic, None, None
        try:
            rgb = self._rgb_decoder.decode(pair.rgb)
            lens.check_size(rgb)
            (colour := Exposure(rgb)).check()
            if self._camera.nir and pair.nir is not None:
                topic = self._camera.nir.topic
                nir_lens = geometry.intrinsics.get("nir", lens)
                registration = self._registration(
                    lens, nir_lens, measured=self._camera.nir_from_rgb
                )
                nir = registration.align(self._nir_decoder.decode(pair.nir))
                (infrared := Exposure(nir)).check()
            topic = self._camera.rgb.topic
            colour.check_not_swapped(infrared, needs_colour=self._needs_colour)
        except RowsightError as error:
            cause = "blind" if isinstance(error, BlindError) else "bad_image"
            raise FrameError(cause, f"{topic}: {error}") from None
        blind = colour.blind | infrared.blind if infrared else colour.blind
        view = self._top_view(lens, mount, self._cell_m)
        segmentation = self.segmenter.segment(rgb, nir, px_per_mm=view.px_per_mm)
        seen = view.observe(pair.stamp_ns, segmentation, blind)
        return Sighting(seen, rgb, nir, view.px_per_mm, segmentation)


class _TopView:
    """Resamples segmentations onto a grid that covers the camera's view of the ground."""

    def __init__(self, intrinsics: Intrinsics, mount: Mount, cell_m: float) -> None:
        projection = GroundProjection(intrinsics, mount)
        self.px_per_mm, self._cell_m = projection.px_per_mm, cell_m
        self._lens_m = tuple(mount.position.tolist())
        self._origin = projection.outline.min(axis=0)
        outline = ((projection.outline - self._origin) / cell_m).round().astype(np.int32)
        columns, rows = outline.max(axis=0) + 1
        if rows * columns > MAX_VIEW_CELLS:
            raise RowsightError(f"the view is {columns}x{rows} map cells: raise map.cell_mm")
        cells = np.moveaxis(np.mgrid[:rows, :columns][::-1], 0, -1)
        pixels = projection.to_pixels(self._origin + cells * cell_m)

        # A strong lens model can fold distant ground back into the image, so use the outline too.
        inside = cv2.fillPoly(np.zeros((rows, columns), np.uint8), [outline], (255,))
        self._in_view = inside * ((pixels >= 0) & (pixels < intrinsics.size_wh)).all(axis=-1)

        # Halve until a cell spans under two pixels, so that sampling misses no thin leaf.
        halvings = max(int(np.log2(self.px_per_mm * cell_m * 1000)), 0)
        self._reduced_wh = [max(side >> halvings, 1) for side in intrinsics.size_wh]
        reduced = (pixels + 0.5) * np.divide(self._reduced_wh, intrinsics.size_wh) - 0.5
        self._map = [np.ascontiguousarray(reduced[..., axis], np.float32) for axis in (0, 1)]

    def observe(self, stamp_ns: int, segmentation: Segmentation, blind: np.ndarray) -> Observation:
        """`blind` covers the frame at any resolution; the ground under it is not seen."""
        cover = resample(segmentation.plants, *self._reduced_wh)
        score = resample(segmentation.weed_score, *self._reduced_wh)
        layers = (self._sample(x) for x in (cover, cv2.multiply(cover, score, scale=1 / 255)))
        in_view = self._in_view
        if blind.any():
            in_view = in_view * (
                self._sample(cv2.resize(blind * np.uint8(255), self._reduced_wh)) == 0
            )
        x_m, y_m = self._origin.tolist()
        merged = cv2.merge([in_view, *layers])
        return Observation(stamp_ns, x_m, y_m, self._cell_m, merged, self._lens_m)

    def _sample(self, image: np.ndarray) -> np.ndarray:
        x, y = self._map
        return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
