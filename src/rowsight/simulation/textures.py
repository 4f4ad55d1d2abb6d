"""Noise and specks, from which trays, benches and trees are drawn."""

from collections.abc import Sequence

import cv2
import numpy as np


def clouds(rng: np.random.Generator, shape: Sequence[int], grain_px: float) -> np.ndarray:
    """Smooth float32 noise with a deviation near 1, in blotches about `grain_px` across."""
    coarse = [int(side / max(grain_px, 1)) + 2 for side in shape[:2]]
    noise = rng.standard_normal(coarse, np.float32)
    return cv2.resize(noise, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def shade(image: np.ndarray, light: np.ndarray) -> np.ndarray:
    """An RGB image multiplied by a float32 plane."""
    return cv2.multiply(image, cv2.merge([light] * 3), dtype=cv2.CV_8U)


def blend(under: np.ndarray, over: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    opacity = opacity.clip(0, 1).astype(np.float32, copy=False)
    return cv2.blendLinear(over, under, opacity, 1 - opacity)


def plain(shape: Sequence[int], colour: Sequence[float]) -> np.ndarray:
    image = np.empty((*shape[:2], 3), np.uint8)
    return cv2.rectangle(image, (0, 0), (shape[1], shape[0]), [float(c) for c in colour], -1)


def one_of(
    rng: np.random.Generator, colours: Sequence[Sequence[int]], spread: float
) -> list[float]:
    """One of some colours, changed in brightness and, by less, in hue."""
    change = np.exp(rng.normal(0, spread) + rng.normal(0, spread / 3, 3))
    return (np.array(colours[int(rng.integers(len(colours)))]) * change).clip(0, 255).tolist()


def fixed_point(points: np.ndarray) -> np.ndarray:
    """Complex image coordinates as OpenCV draws them with `shift=4`."""
    return np.rint((np.stack([points.real, points.imag], axis=-1) - 0.5) * 16).astype(np.int32, "C")


def scatter(
    image: np.ndarray,
    rng: np.random.Generator,
    count: int,
    radius_px: float,
    colour: Sequence[float],
    stretch: float = 1.4,
) -> None:
    """Strew irregular grains of a colour, in four shades."""
    places = rng.uniform(0, image.shape[1], count) + 1j * rng.uniform(0, image.shape[0], count)
    ring = np.exp(2j * np.pi * np.arange(7) / 7) * rng.uniform(0.7, 1.2, (count, 7))
    sizes = radius_px * np.exp(rng.normal(0, 0.35, count) + 1j * rng.uniform(0, np.pi, count))
    grains = places[:, None] + sizes[:, None] * (ring.real * stretch + 1j * ring.imag / stretch)
    for n, brightness in enumerate((0.6, 0.8, 1, 1.12)):
        tone = [brightness * c for c in colour]
        cv2.fillPoly(image, list(fixed_point(grains[n::4])), tone, cv2.LINE_AA, 4)
