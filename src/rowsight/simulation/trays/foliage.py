"""Painting seedlings over a tray, from the lowest leaf to the highest, with their shadows."""

from typing import Any

import cv2
import numpy as np

from rowsight.simulation.textures import clouds, fixed_point, one_of, shade
from rowsight.simulation.trays.bare_tray import MARGIN
from rowsight.simulation.trays.seedlings import SHOOT_TIP
from rowsight.simulation.trays.sowing import Seedling

_GREENS = [(70, 125, 50), (95, 150, 70), (120, 140, 95), (150, 195, 120), (160, 205, 150)]
_YELLOWED = np.array([1.3, 1.1, 0.8])
_YOUNG, _AGED = np.array([1.45, 1.25, 1.0]), np.array([1.0, 0.85, 1.25])
_BRIGHTEST, _LAYERS = 205, 4
_ALONG = (1 - np.cos(np.linspace(0, np.pi, 13))) / 2
_SMOOTH: dict[str, Any] = {"lineType": cv2.LINE_AA, "shift": 4}


def paint(
    image: np.ndarray, rng: np.random.Generator, seedlings: list[Seedling], px: int, *, pale: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The image with the seedlings on it, and the float32 opacity of their leaves."""
    cover = np.zeros(image.shape[:2], np.uint8)
    if not seedlings:
        return image, cover.astype(np.float32)
    green = np.array(one_of(rng, _GREENS[3 * pale :], 0.12))
    green *= min(_BRIGHTEST / green[1], 1)
    owners = np.repeat(np.arange(len(seedlings)), [len(s.blades) for s in seedlings])
    joint, base, tip, width, level, teeth = np.array([b for s in seedlings for b in s.blades]).T
    width, level, teeth = width.real, level.real, teeth.real
    root, crown, height = np.array([(s.root, s.crown, s.height) for s in seedlings])[owners].T
    rise = height.real * (0.55 + 0.45 * level) + rng.normal(0, 0.02, len(owners))
    stem = root + (crown - root) * (0.8 + 0.2 * level)

    def place(points: np.ndarray) -> np.ndarray:
        return fixed_point((points + complex(MARGIN, MARGIN)) * px)

    axis = (stem + base)[:, None] + (tip - base)[:, None] * _ALONG
    profile = (4 * _ALONG ** (1 - 0.3 * teeth[:, None]) * (1 - _ALONG)) ** (
        0.5 + 0.3 * teeth[:, None]
    )
    profile *= 1 - teeth[:, None] * (0.1 + 0.16 * (np.arange(len(_ALONG)) % 2))
    across = (0.5j * width * (tip - base) / np.abs(tip - base))[:, None] * profile
    outlines, halves = (
        place(np.hstack([axis + across, (axis - across)[:, ::-1]])),
        place(axis + across),
    )
    stalks, ribs = place(np.stack([stem + joint, stem + base], 1)), place(axis[:, [0, 8]])

    plants = np.exp(
        rng.normal(0, 0.05, (len(seedlings), 1)) + rng.normal(0, 0.02, (len(seedlings), 3))
    )
    plants *= _YELLOWED ** (rng.random((len(seedlings), 1)) ** 8)
    top = (
        np.maximum.reduceat(level.clip(max=1), np.unique(owners, return_index=True)[1])[owners]
        - 0.25
    )
    tones = np.exp(
        rng.normal(0, 0.05, len(owners)) + rng.uniform(0.15, 0.5) * (level.clip(max=1) - top)
    )
    colours = green * plants[owners] * tones[:, None]
    colours[level == SHOOT_TIP] *= _YOUNG ** rng.uniform(0.3, 1)
    colours[level == level.min()] *= _AGED ** (rng.random() ** 6)
    folds = np.exp(rng.normal(0, rng.uniform(0.02, 0.12), (len(owners), 1)))
    edges = colours * (1 - rng.uniform(0, 0.4) * (6 * width[:, None] - 0.5).clip(0, 1))
    veins = colours * rng.uniform(1, 1.25)
    stalk_px = np.rint(px * 0.045 * np.abs(tip)).clip(1).astype(int).tolist()

    stem_colour = one_of(rng, [(150, 170, 100), (125, 110, 95)], 0.15)
    for seedling in seedlings:
        ends = place(np.array([seedling.root, seedling.crown]))
        stem_px = max(round(px * 0.06 * max(abs(b.tip) for b in seedling.blades) ** 0.5), 1)
        cv2.polylines(image, [ends], False, stem_colour, stem_px, **_SMOOTH)
    darkness, shadow_px = rng.uniform(0.2, 0.5), rng.normal(0, 0.05 * px, 2)
    for layer in np.array_split(np.argsort(rise), _LAYERS):
        own = np.zeros_like(cover)
        for n in layer:
            cv2.fillPoly(own, [outlines[n]], (255,), shift=4)
        image = shade(image, 1 - np.float32(darkness / 255) * _shadow(own, shadow_px, px))
        cv2.max(cover, own, dst=cover)
        for n in layer:
            if abs(base[n]) * px > 1.5:
                cv2.polylines(image, [stalks[n]], False, veins[n].tolist(), stalk_px[n], **_SMOOTH)
            cv2.fillPoly(image, [outlines[n]], colours[n].tolist(), shift=4)
            cv2.fillPoly(image, [halves[n]], (colours[n] * folds[n]).tolist(), shift=4)
            cv2.polylines(image, [outlines[n]], True, edges[n].tolist(), 1, **_SMOOTH)
            cv2.polylines(image, [ribs[n]], False, veins[n].tolist(), 1, **_SMOOTH)
    cv2.polylines(cover, list(stalks), False, (255,), 1, **_SMOOTH)
    opacity = cover / np.float32(255)
    mottle = clouds(rng, cover.shape, 0.08 * px) * rng.uniform(0.01, 0.07)
    return shade(image, 1 + opacity * mottle), opacity


def _shadow(leaves: np.ndarray, shift_px: np.ndarray, px: int) -> np.ndarray:
    soft = cv2.blur(leaves, (px // 7 + 1,) * 2)
    return np.roll(soft, np.rint(shift_px).astype(int), (0, 1))
