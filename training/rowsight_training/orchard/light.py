"""Other light and other cameras: shade, glare, colour casts, blur and noise."""

import cv2
import numpy as np

from rowsight.camera.bands import size_wh

_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255
_GREY = np.full((3, 3), 1 / 3)
_HARD_SHARE = 0.55  # the rest are changed mildly, so that ordinary light stays well known


def relight(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    strength = 1.0 if rng.random() < _HARD_SHARE else 0.3
    rgb = _recolour(rgb, rng, strength)
    if rng.random() < 0.5 * strength:
        tint = np.exp(rng.normal(0, 0.12, 3)) * rng.uniform(0.15, 0.6)
        rgb = _blend(rgb, cv2.multiply(rgb, (*tint, 0)), _patches(rgb, rng, rng.uniform(1, 8)))
    if rng.random() < 0.3 * strength:
        flare = np.full_like(rgb, 255 * rng.uniform((0.8, 0.65, 0.75), 1))
        rgb = _blend(
            rgb, flare, _patches(rgb, rng, 0.5, most=3) * np.float32(rng.uniform(0.2, 0.7))
        )
    rgb = _expose(rgb, rng, strength)
    return _degrade(rgb, rng, strength)


def _recolour(rgb: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Turn the hue about the grey axis, and change the saturation."""
    turn = cv2.Rodrigues(np.ones(3) / 3**0.5 * rng.normal(0, 0.25 * strength))[0]
    saturation = np.exp(rng.uniform(-0.9, 0.6) * strength)
    return cv2.transform(rgb, _GREY + saturation * (turn - _GREY))


def _expose(rgb: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    gains = np.exp(strength * (rng.uniform(-0.9, 0.5) + rng.normal(0, 0.15, 3)))
    gammas = np.exp(strength * (rng.uniform(-0.45, 0.75) + rng.normal(0, 0.07, 3)))
    black = np.maximum(rng.normal(0, 0.06 * strength) + rng.normal(0, 0.02 * strength, 3), -0.03)
    curve = black + (1 - black) * gains * _LEVELS**gammas
    return cv2.LUT(rgb, (255 * curve).clip(0, 255).astype(np.uint8)[None])


def _degrade(rgb: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    if (draw := rng.random()) < 0.25 * strength:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.3, 1.4), sigmaY=rng.uniform(0.3, 1.0))
    elif draw > 0.7:  # an enlarged photo lacks the crispness of a real one
        amount = rng.uniform(0.3, 1.5)
        rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (5, 5), 0), -amount, 0)
    if rng.random() < 0.3 * strength:
        most = rng.integers(2, 12)
        rgb = cv2.add(rgb, rng.integers(-most, most + 1, rgb.shape, np.int16), dtype=cv2.CV_8U)
    if rng.random() < 0.2 * strength:
        stored = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 85))])[1]
        rgb = np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR))
    return rgb


def _patches(rgb: np.ndarray, rng: np.random.Generator, edge: float, most: int = 14) -> np.ndarray:
    """A field of 0 to 1, in blotches whose edges are as sharp as `edge`."""
    coarse = rng.normal(0, 1, rng.integers(2, most + 1, 2)).astype(np.float32)
    return (0.5 + edge * cv2.resize(coarse, size_wh(rgb), interpolation=cv2.INTER_CUBIC)).clip(0, 1)


def _blend(rgb: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(rgb, other, 1 - share, share)
