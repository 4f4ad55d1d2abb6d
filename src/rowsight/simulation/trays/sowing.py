"""What grows in each cell of a simulated tray: the truth."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from rowsight.simulation.trays.seedlings import FIRST_DAY, LAST_DAY, SPECIES, Blade, leaf_area
from rowsight.trays.grades import EMPTY, HEALTHY, MIN_LEAF_AREA, WEAK, WEAK_BELOW, Layout

_WEAK_SHARE_OF_AREA = (0.08, 0.45)
_LEAST_AREA = 0.007  # two seed leaves that have just opened
_SPREAD_OF_AREA = 0.18  # among healthy seedlings, as a natural logarithm
_CAMERA_HEIGHT = (22, 36)  # in cells: 0.9 to 1.5 m over a 72-cell tray


@dataclass(frozen=True)
class Crop:
    """The shares are of all cells."""

    layout: Layout
    day: float
    species: str = "tomato"
    missing: float = 0.08
    weak: float = 0.07
    lodged: float = 0.03
    uneven: float = _SPREAD_OF_AREA
    lean: float = 0.055
    """The deviation of a stem's slope."""
    floating: bool = False
    """Grown on water: a foam tray, wet and mossy substrate, and pale leaves."""


@dataclass(frozen=True)
class Seedling:
    root: complex
    crown: complex
    """Where the camera sees the top of the stem, on the plane of the tray."""
    height: float
    blades: list[Blade]
    lodged: bool


@dataclass(frozen=True)
class Sowing:
    seedlings: list[Seedling]
    leaf_area: np.ndarray
    """In cells, for each cell, hidden leaves included."""
    lodged: np.ndarray

    @property
    def usual_leaf_area(self) -> float:
        return float(np.median(self.leaf_area[self.leaf_area > 0])) if self.seedlings else 0

    @property
    def least_leaf_area(self) -> float:
        return max(WEAK_BELOW * self.usual_leaf_area, MIN_LEAF_AREA)

    @property
    def grades(self) -> np.ndarray:
        weak = self.lodged | (self.leaf_area < self.least_leaf_area)
        return np.select([self.leaf_area == 0, weak], [EMPTY, WEAK], HEALTHY).astype(np.uint8)


def sow(crop: Crop, rng: np.random.Generator) -> Sowing:
    """Seedlings lean at random, outwards at the tray's edge, and away from the camera's axis."""
    rows, columns = crop.layout
    age = (crop.day - FIRST_DAY) / (LAST_DAY - FIRST_DAY)
    breadth, scatter = (
        rng.uniform(0.85, 1.15),
        rng.uniform(0.04, 0.12) * (crop.lean / Crop.lean) ** 0.5,
    )
    height = (0.25 + 1.2 * age) * (0.3 if crop.species == "rosette" else 1)
    camera_height = rng.uniform(*_CAMERA_HEIGHT) * max(rows, columns, 12) / 12
    beneath_camera = complex(columns, rows) / 2 + complex(*rng.normal(0, 1.2, 2))
    sowing = Sowing([], np.zeros(crop.layout), np.zeros(crop.layout, bool))
    for row, column in np.ndindex(rows, columns):
        fate = rng.random() - crop.missing
        if fate < 0:
            continue
        share = math.exp(rng.normal(0, crop.uneven))
        if fate < crop.weak:
            share = rng.uniform(*_WEAK_SHARE_OF_AREA)
        lodged = 0 <= fate - crop.weak < crop.lodged and crop.species != "rosette"
        blades = _grow(crop.species, rng, age, breadth, share)
        offset = np.clip(rng.normal(0, scatter, 2) * (1 + (rng.random() < 0.1)), -0.33, 0.33)
        root = complex(column + 0.5, row + 0.5) + complex(*offset)
        outwards = complex((column == columns - 1) - (column == 0), (row == rows - 1) - (row == 0))
        lean = complex(*rng.normal(0, crop.lean, 2)) + outwards * rng.uniform(0, 0.35)
        own_height = height * share**0.5 * rng.uniform(0.92, 1.08)
        lean = own_height * (lean + (root - beneath_camera) / camera_height)
        if lodged:
            lean = cmath.rect(0.45 + height * rng.uniform(0.2, 0.5), rng.uniform(0, math.tau))
            blades, own_height = [_fallen(blade, lean) for blade in blades], 0.2 * own_height
        sowing.seedlings.append(Seedling(root, root + lean, own_height, blades, lodged))
        sowing.leaf_area[row, column], sowing.lodged[row, column] = leaf_area(blades), lodged
    return sowing


def _grow(
    species: str, rng: np.random.Generator, age: float, breadth: float, share: float
) -> list[Blade]:
    """A seedling with a share of the usual leaf area: both younger and smaller."""
    usual = leaf_area(list(SPECIES[species](np.random.default_rng(0), age, breadth)))
    blades = list(SPECIES[species](rng, age * min(share, 1.2) ** 0.35, breadth))
    size = math.sqrt(max(share * usual, _LEAST_AREA) / leaf_area(blades))
    return [
        Blade(b.joint * size, b.base * size, b.tip * size, b.width * size, b.level, b.teeth)
        for b in blades
    ]


def _fallen(blade: Blade, stem: complex) -> Blade:
    """Leaves of a fallen stem point along it, and show less of themselves."""

    def swept(point: complex) -> complex:
        return 0.55 * (point + abs(point) * 0.8 * stem / abs(stem))

    ends = {name: swept(getattr(blade, name)) for name in ("joint", "base", "tip")}
    return blade._replace(**ends, width=0.7 * blade.width)  # type: ignore[arg-type]
