"""The shapes of seedlings, seen from above. Lengths are in cells, and places complex numbers."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

FIRST_DAY, LAST_DAY = 12, 30
SHOOT_TIP = 1.25
"""The level of the unopened leaves at the top of a stem."""

_GOLDEN_ANGLE = 2.4
_BEAN_OPENS = 0.2  # the age until which its seed leaves are one closed lump
_BLADE_FILL = 0.72  # of the box around a blade


class Blade(NamedTuple):
    """A leaf or leaflet, on a stalk that starts at `joint`."""

    joint: complex
    base: complex
    tip: complex
    width: float
    level: float
    """From 0 at the lowest leaf to 1 at the highest that has opened."""
    teeth: float = 0.0


def leaf_area(blades: list[Blade]) -> float:
    return _BLADE_FILL * sum(abs(blade.tip - blade.base) * blade.width for blade in blades)


def tomato(rng: np.random.Generator, age: float, breadth: float) -> Iterator[Blade]:
    """Two narrow seed leaves, up to five true leaves of toothed leaflets, and a pale shoot tip."""
    start = rng.uniform(0, math.tau)
    yield from _seed_leaves(rng, start, 0.3 + 0.25 * min(2 * age, 1), 0.27 * breadth)
    for n in range(math.ceil(grown := 0.4 + 4.6 * age)):
        maturity = min((grown - n) / 3.2, 1) ** 0.8
        length = (0.75 + 0.6 * age) * maturity * rng.uniform(0.88, 1.12)
        turn = math.pi / 2 + (math.pi * n if n < 2 else _GOLDEN_ANGLE * n - 1.5)
        reach = cmath.rect(length, start + turn + rng.normal(0, 0.2))
        level = 0.25 + 0.75 * (n + 1) / math.ceil(grown)
        bent = reach * cmath.rect(1, rng.normal(0, 0.15))
        yield Blade(0, 0.6 * reach, 0.6 * reach + 0.48 * bent, 0.32 * length * breadth, level, 1)
        for along in (0.56, 0.3)[: 1 + (maturity > 0.55)]:
            for side in (-1, 1):
                out = reach * cmath.rect(rng.uniform(0.32, 0.42), side * rng.uniform(1, 1.4))
                joint, width = along * reach, 0.6 * abs(out) * breadth
                yield Blade(joint, joint + 0.15 * out, joint + 1.15 * out, width, level - 0.03, 1)
    yield from _shoot_tip(rng, 0.05 + 0.13 * age)


def _shoot_tip(rng: np.random.Generator, length: float) -> Iterator[Blade]:
    start = rng.uniform(0, math.tau)
    for n in range(4):
        reach = cmath.rect(length * rng.uniform(0.7, 1.2), start + _GOLDEN_ANGLE * n)
        yield Blade(0, 0.05 * reach, reach, 0.6 * abs(reach), SHOOT_TIP, 1)


def rosette(rng: np.random.Generator, age: float, breadth: float) -> Iterator[Blade]:
    """Small round seed leaves and oval true leaves, as in lettuce or tobacco."""
    start = rng.uniform(0, math.tau)
    yield from _seed_leaves(rng, start, 0.09 + 0.09 * min(3 * age, 1), 0.72 * breadth)
    for n in range(math.ceil(grown := 6.5 * age - 0.5)):
        length = (0.22 + 0.75 * age**2) * min((grown - n) / 1.6, 1) ** 0.6 * rng.uniform(0.8, 1.15)
        turn = math.pi / 2 + (math.pi * n if n < 2 else _GOLDEN_ANGLE * n)
        reach = cmath.rect(length, start + turn + rng.normal(0, 0.2))
        width = length * breadth * (0.75 - 0.25 * age)
        yield Blade(0, 0.22 * reach, 1.15 * reach, width, (n + 1) / math.ceil(grown))


def bean(rng: np.random.Generator, age: float, breadth: float) -> Iterator[Blade]:
    """Fleshy seed leaves and one pair of large true leaves, as in soybean or cucumber."""
    start = rng.uniform(0, math.tau)
    if age < _BEAN_OPENS:
        reach = cmath.rect(rng.uniform(0.11, 0.2), start)
        yield Blade(0, -reach, reach, 0.95 * abs(reach) * breadth, 1)
        return
    yield from _seed_leaves(rng, start, 0.2 + 0.25 * min(2 * age, 1), 0.55 * breadth)
    for side in (1j, -1j) * (age > 0.35):
        reach = side * cmath.rect(
            (0.3 + 0.6 * age) * rng.uniform(0.85, 1.1), start + rng.normal(0, 0.2)
        )
        yield Blade(0, 0.1 * reach, 1.1 * reach, 0.75 * abs(reach) * breadth, rng.uniform(0.8, 1))


SPECIES = {"tomato": tomato, "rosette": rosette, "bean": bean}


def _seed_leaves(
    rng: np.random.Generator, start: float, length: float, aspect: float
) -> Iterator[Blade]:
    for side in (1, -1):
        reach = side * cmath.rect(length * rng.uniform(0.85, 1.15), start + rng.normal(0, 0.15))
        yield Blade(0, 0.16 * reach, 1.16 * reach, aspect * abs(reach), 0.1)
