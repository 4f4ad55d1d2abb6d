"""An apple tree, drawn as flat layers at several distances from the camera."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rowsight.simulation.textures import clouds, one_of

LAYERS = 8
WIDTH_M, HEIGHT_M, THICKNESS_M = 1.7, 2.0, 0.7
MAX_APPLES = 100
FOLIAGE = 255
"""In a layer's `ids`, where 0 is nothing and apples count from 1."""

_GREENS = [(92, 128, 58), (105, 135, 88), (70, 108, 52), (125, 150, 70)]
_SKINS = [  # ground colour, and blush
    ((215, 150, 80), (190, 35, 45)),
    ((190, 70, 60), (135, 20, 40)),
    ((205, 210, 100), (220, 150, 90)),
    ((165, 195, 100), (185, 130, 100)),
]
_BARK = (88, 70, 55)
_LEAVES_PER_LAYER = (420, 330, 260, 200, 160, 130, 110, 90)  # from the back
_ALONG = np.linspace(0, 1, 7)
_HALF_LEAF = _ALONG + 0.3j * np.sin(np.pi * _ALONG**0.85)


class Look(NamedTuple):
    """What the trees of a row share."""

    leaf: np.ndarray
    skin: np.ndarray
    sun: np.ndarray
    """A unit vector: right, down and towards the camera."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Look":
        sun = np.array([rng.uniform(-0.7, 0.7), rng.uniform(-0.8, -0.3), 0.8])
        skin = np.array(_SKINS[rng.integers(len(_SKINS))], np.float32)
        return cls(np.array(one_of(rng, _GREENS, 0.12)), skin, sun / np.linalg.norm(sun))


class Apple(NamedTuple):
    layer: int
    x_m: float
    y_m: float
    """From the top left of the tree's layers."""
    diameter_m: float


class Layer(NamedTuple):
    rgb: np.ndarray
    ids: np.ndarray


@dataclass(frozen=True)
class Tree:
    apples: list[Apple]
    layers: list[Layer]
    """From the back."""

    @classmethod
    def grow(cls, look: Look, px_per_m: np.ndarray, rng: np.random.Generator) -> "Tree":
        """`px_per_m` is the camera's resolution at each layer."""
        apples, layers = _hang(rng), []
        for number, scale in enumerate(px_per_m):
            shape = (round(HEIGHT_M * scale), round(WIDTH_M * scale))
            layer = Layer(np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.uint8))
            light = 0.55 + 0.55 * number / (LAYERS - 1)
            if number == 2:
                _draw_wood(layer, scale, rng)
            _draw_leaves(layer, _LEAVES_PER_LAYER[number], look.leaf * light, scale, rng)
            for own_id, apple in enumerate(apples, 1):
                if apple.layer == number:
                    _draw_apple(layer, apple, own_id, look, scale, light, rng)
            layers.append(layer)
        return cls(apples, layers)


def _in_crown(count: int, rng: np.random.Generator) -> np.ndarray:
    """Complex places in metres, in a crown that widens downwards."""
    down = rng.uniform(0.06, 0.86, count)
    across = rng.triangular(-1, 0, 1, count) * (0.45 + 0.35 * down)
    return WIDTH_M / 2 + across + 1j * down * HEIGHT_M


def _hang(rng: np.random.Generator) -> list[Apple]:
    """In clusters of one to three, which touch."""
    apples: list[Apple] = []
    for place in _in_crown(int(rng.integers(18, 34)), rng):
        layer, turn = int(rng.integers(1, LAYERS)), rng.uniform(0, 2 * np.pi)
        for member in range(rng.choice([1, 1, 2, 2, 3])):
            centre = place + 0.066 * min(member, 1) * np.exp(1j * (turn + 1.15 * member))
            new = Apple(layer, centre.real, centre.imag, rng.normal(0.074, 0.006))
            near = (a for a in apples if abs(complex(a.x_m, a.y_m) - centre) < 0.06)
            if all(other.layer != layer for other in near):
                apples.append(new)
    return apples


def _fill(layer: Layer, outline: np.ndarray, colour: np.ndarray) -> None:
    points = np.stack([outline.real, outline.imag], axis=-1).round().astype(np.int32)
    cv2.fillConvexPoly(layer.rgb, points, colour.tolist())
    cv2.fillConvexPoly(layer.ids, points, (FOLIAGE,))


def _draw_wood(layer: Layer, scale: float, rng: np.random.Generator) -> None:
    foot = complex(WIDTH_M / 2, HEIGHT_M)
    limbs = [(foot, complex(WIDTH_M / 2 + rng.normal(0, 0.04), 0.1), 0.035)]
    limbs += [(complex(foot.real, tip.imag + 0.15), tip, 0.012) for tip in _in_crown(14, rng)]
    for start, tip, radius in limbs:
        side = radius * 1j * (tip - start) / abs(tip - start)
        for edge, tone in ((side, 0.7), (-side, 1.15)):
            outline = np.array([start, tip, tip + edge / 3, start + edge])
            _fill(layer, outline * scale, np.multiply(_BARK, tone))


def _draw_leaves(
    layer: Layer, count: int, green: np.ndarray, scale: float, rng: np.random.Generator
) -> None:
    """In rosettes. Each half of a folded leaf catches its own light."""
    stalks = np.repeat(_in_crown(count // 5, rng), 5)
    axes = rng.uniform(0.05, 0.095, len(stalks)) * np.exp(1j * rng.uniform(0, 7, len(stalks)))
    for stalk, axis in zip(stalks, axes, strict=True):
        colour = green * np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.04, 3))
        sheen = 110 * rng.random() ** 5
        for side in (1, -1):
            half = _HALF_LEAF.real + 1j * side * rng.uniform(0.4, 1.1) * _HALF_LEAF.imag
            tone = colour * rng.uniform(0.8, 1.2) + sheen * rng.random()
            _fill(layer, (stalk + axis * (0.2 + half)) * scale, tone)


def _draw_apple(
    layer: Layer,
    apple: Apple,
    own_id: int,
    look: Look,
    scale: float,
    light: float,
    rng: np.random.Generator,
) -> None:
    radius, x, y = apple.diameter_m / 2 * scale, apple.x_m * scale, apple.y_m * scale
    top, left = max(int(y - radius), 0), max(int(x - radius), 0)
    window = np.s_[top : int(y + radius) + 1, left : int(x + radius) + 1]
    shape = layer.ids[window].shape
    down, right = (
        np.indices(shape) + np.reshape([top + 0.5 - y, left + 0.5 - x], (2, 1, 1))
    ) / radius
    inside = right**2 + down**2 < 1
    normals = np.dstack([right, down, np.sqrt((1 - right**2 - down**2).clip(0))])
    lit = (normals * look.sun).sum(axis=2).clip(0)
    blush = 0.5 + rng.normal(0, 0.3) + 0.6 * (lit - 0.6) + 0.15 * clouds(rng, shape, radius / 3)
    skin = look.skin[0] + blush.clip(0, 1)[..., None] * (look.skin[1] - look.skin[0])
    calyx = np.hypot(right - rng.uniform(-0.6, 0.6), down - rng.uniform(0, 1.1))
    tone = (0.5 + 0.6 * lit) * (1 - 0.7 * np.exp(-((calyx / 0.13) ** 2)))
    gloss = rng.uniform(10, 90) * lit**24
    pixels = (
        (skin * tone[..., None] + gloss[..., None]) * (0.3 + 0.7 * light) * rng.uniform(0.8, 1.1)
    )
    layer.rgb[window][inside] = pixels.clip(0, 255)[inside]
    layer.ids[window][inside] = own_id
