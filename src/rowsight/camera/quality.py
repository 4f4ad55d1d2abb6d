"""Whether an image shows the ground at all, and how well."""

import cv2
import numpy as np

from rowsight.errors import RowsightError

MIN_SHARPNESS = 0.38
"""Field frames in focus give 0.5 or more, and under 0.35 when blurred by 3 pixels."""

_THUMBNAIL_WH = (64, 48)
_BLACK, _DARK, _WHITE = 3, 16, 250
_MAX_BLIND_SHARE = 0.25
_PLANT_RATIO = 1.7  # of NIR to red, which is an NDVI of about 0.25
_MIN_DETAIL, _MIN_COLOUR = 5, 3  # real soil gives over 12 of each


class BlindError(RowsightError):
    """An image in which a crop could not be seen."""


class Exposure:
    """Judges a thumbnail, each of whose pixels is the mean of 16 samples."""

    def __init__(self, image: np.ndarray) -> None:
        width, height = _THUMBNAIL_WH
        samples = cv2.resize(image, (4 * width, 4 * height), interpolation=cv2.INTER_NEAREST)
        bands = cv2.split(cv2.resize(samples, _THUMBNAIL_WH, interpolation=cv2.INTER_AREA))
        self.brightest, self._dimmest = np.max(bands, axis=0), np.min(bands, axis=0)
        self.saturated = self._dimmest >= _WHITE
        self.blind = self.saturated | (self.brightest <= _BLACK)
        """Where nothing can be told apart."""

    def check(self) -> None:
        brightest = self.brightest
        if self.saturated.mean() > _MAX_BLIND_SHARE:
            raise BlindError("the image is saturated; shorten the exposure or shade the view")
        if self.blind.mean() > _MAX_BLIND_SHARE or (brightest < _DARK).mean() > 0.9:
            raise BlindError("the image is dark; are the lights off, or is the lens covered?")
        if cv2.absdiff(brightest, cv2.blur(brightest, (3, 3)))[1:-1, 1:-1].max() < _MIN_DETAIL:
            raise BlindError("the image shows no detail; is the lens covered or misted?")

    def check_not_swapped(self, nir: "Exposure | None", *, needs_colour: bool) -> None:
        """Of the colour image. It may be grey if it is the red band, in which plants are dark."""
        if (self.brightest - self._dimmest).max() >= _MIN_COLOUR:
            return
        ratio = (nir.brightest + 1.0) / (self.brightest + 1.0) if nir else np.ones(1)
        if needs_colour or (ratio < 1 / _PLANT_RATIO).sum() > (ratio > _PLANT_RATIO).sum():
            raise BlindError("the colour image is grey; are RGB and NIR swapped?")


def sharpness(grey: np.ndarray) -> float:
    """Fine detail against coarse, which hardly depends on the scene or its brightness."""
    fine, coarse = (
        sigma**2 * cv2.Laplacian(cv2.GaussianBlur(grey.astype("f4"), (0, 0), sigma), -1).std()
        for sigma in (1.5, 4)
    )
    return float(fine / max(coarse, 1e-6))
