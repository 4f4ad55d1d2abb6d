"""Drawing a tray and its substrate, with moss, perlite, seeds and dirt."""

import cv2
import numpy as np

from rowsight.simulation.textures import blend, clouds, one_of, plain, scatter, shade
from rowsight.trays.grades import Layout

MARGIN = 2
"""Cells of room around the grid, for the rim and for leaves that lean out."""

_PLASTIC = [(28, 28, 30), (50, 52, 54), (55, 75, 120), (120, 120, 125), (50, 90, 60), (150, 80, 50)]
_FOAM = [(240, 236, 228), (250, 250, 250), (205, 190, 170)]
_SUBSTRATE = [
    (34, 30, 24),
    (44, 42, 34),
    (60, 55, 44),
    (72, 52, 44),
    (105, 80, 60),
    (160, 140, 120),
]
_MOSS = [(42, 58, 28), (34, 46, 28), (62, 74, 30), (50, 60, 40)]
_GRAINS = [(235, 230, 220), (215, 195, 165), (170, 145, 90), (120, 120, 110), (115, 125, 65)]
_STAINED_GRAINS = [(105, 115, 85), (140, 145, 115), (90, 105, 55), (125, 120, 80)]
_SEEDS = [(235, 195, 50), (240, 220, 90), (225, 205, 130), (200, 120, 50)]
_FIBRES = [(160, 130, 90), (110, 90, 60), (110, 125, 65)]


def draw_tray(
    rng: np.random.Generator, layout: Layout, px: int, *, floating: bool
) -> tuple[np.ndarray, np.ndarray]:
    """RGB at `px` pixels a cell, and its float32 opacity."""
    y, x = ((np.arange((n + 2 * MARGIN) * px, dtype="f4") + 0.5) / px - MARGIN for n in layout)
    beyond = np.maximum.outer(np.maximum(-y, y - layout.rows), np.maximum(-x, x - layout.columns))
    shape, foam = beyond.shape, floating or rng.random() < 0.25
    wall = rng.uniform(0.06, 0.14) if foam else rng.uniform(0.015, 0.13)
    corner = rng.choice([0.02, 0.1, 0.2, 0.5 - wall], p=[0.35, 0.3, 0.2, 0.15])

    def outside_cell(shift: np.ndarray) -> np.ndarray:
        """The distance out of a rounded square, in cells."""
        dy, dx = (
            np.abs((v[:px] - s) % 1 - 0.5) - (0.5 - wall - corner)
            for v, s in zip((y, x), shift, strict=True)
        )
        rounded = np.hypot(dy.clip(0)[:, None], dx.clip(0)) + np.maximum.outer(dy, dx).clip(max=0)
        tile = np.tile((rounded - corner).astype("f4"), np.add(layout, 2 * MARGIN))
        return np.maximum(tile, beyond + np.float32(wall))

    mouth, fine = outside_cell(np.zeros(2)), clouds(rng, shape, px * rng.uniform(0.03, 0.07))
    rim = rng.uniform(0.04, 0.35)
    lip = np.exp(-((mouth * 30) ** 2)) + np.exp(-(((beyond - 0.7 * rim) * 25) ** 2))
    hollow = (-mouth * px).clip(0, 1)
    light = 1 + 0.03 * fine + rng.uniform(-0.2, 0.1 if foam else 0.9) * lip
    body = plain(shape, one_of(rng, _FOAM if foam else _PLASTIC, 0.08 if foam else 0.25))
    body = shade(body, light - rng.uniform(0.1, 0.7) * hollow)
    if not foam and rng.random() < 0.4:  # vents where four cells meet
        for row, column in np.ndindex(layout.rows - 1, layout.columns - 1):
            centre = ((column + MARGIN + 1) * px, (row + MARGIN + 1) * px)
            cv2.circle(body, centre, max(px // 16, 1), (12, 12, 12), -1, cv2.LINE_AA)

    sunk = rng.uniform(0, 0.09) * (rng.random() < 0.5)
    filled = -outside_cell(rng.normal(0, sunk / 2, 2)) - sunk + rng.uniform(0, 0.025) * fine
    patches = clouds(rng, shape, px * rng.uniform(1, 4)) + 0.5 * clouds(rng, shape, px * 0.25)
    dirt = (0.6 * patches + 0.7 * fine - rng.uniform(0.2, 3)).clip(0, 1) * 0.9
    if rng.random() < 0.25:  # a crust of lime around each mouth
        crust = plain(shape, one_of(rng, [(150, 145, 115), (190, 190, 175)], 0.2))
        body = blend(
            body, crust, np.exp(-(((mouth - 0.02) * 20) ** 2)) * (0.4 + 0.3 * fine + 0.2 * patches)
        )
    covered = np.maximum(filled * px + 0.5, dirt * (beyond < 0.1))
    image = blend(body, _substrate(rng, shape, px, wet=floating), covered)
    return image, ((rim - beyond) * px + 0.5).clip(0, 1)


def show_seeds(image: np.ndarray, rng: np.random.Generator, layout: Layout, px: int) -> np.ndarray:
    """A dibbled hole near the middle of each cell, and in most an uncovered seed."""
    middles = np.indices(layout).reshape(2, -1).T[:, ::-1] + MARGIN + 0.5
    holes, radius = np.zeros(image.shape[:2], np.float32), rng.uniform(0.05, 0.14) * px
    for x, y in (middles + rng.normal(0, 0.04, middles.shape)) * px:
        cv2.circle(holes, (int(x), int(y)), int(radius), (rng.uniform(0.3, 1),), -1)
    rough = (1 + 0.5 * clouds(rng, holes.shape, px / 20)) * rng.uniform(0, 0.9)
    image = shade(image, (1 - cv2.blur(holes, (px // 10,) * 2) * rough).clip(0.1))
    colour, size = one_of(rng, _SEEDS, 0.1), rng.uniform(0.07, 0.14) * px
    for centre in (middles + rng.normal(0, 0.08, middles.shape)) * px:
        if rng.random() < 0.85:
            seed = (centre.tolist(), (size, size * rng.uniform(0.4, 1)), rng.uniform(0, 180))
            cv2.ellipse(image, seed, colour, -1, cv2.LINE_AA)
    return image


def _substrate(
    rng: np.random.Generator, shape: tuple[int, ...], px: int, *, wet: bool
) -> np.ndarray:
    cells, mossy = shape[0] * shape[1] / px**2, rng.random() < (0.75 if wet else 0.3)
    colour = one_of(rng, _SUBSTRATE[: 3 if wet else None], 0.2)
    image = plain(shape, colour)
    if mossy:
        growth = rng.uniform(-0.2, 1.4) + 0.4 * clouds(rng, shape, px * rng.uniform(0.4, 3))
        image = blend(image, plain(shape, one_of(rng, _MOSS, 0.2)), growth)
        cushions = clouds(rng, shape, px * rng.uniform(0.1, 0.4)) + clouds(rng, shape, 3 * px)
        bright = plain(shape, one_of(rng, [(95, 115, 35), (65, 100, 45), (120, 125, 45)], 0.15))
        image = blend(image, bright, (cushions - rng.uniform(1, 3)) * 0.6)
    crumbs = clouds(rng, shape, px * rng.uniform(0.025, 0.07)) * rng.uniform(0.12, 0.5)
    crumbs += clouds(rng, shape, px * 0.13) * rng.uniform(0, 0.2)
    image = shade(image, np.exp(crumbs + 0.08 * clouds(rng, shape, px)))
    kinds = [(_GRAINS, 0.45, 22, 0.025, 1.3), (_GRAINS, 0.6, 5, 0.035, 1.3)]
    kinds += [(_SEEDS, 0.25, 2, 0.04, 1.2), (_FIBRES, 0.4, 2, 0.02, 5)]
    kinds += [(_STAINED_GRAINS, 0.4, 5, 0.03, 1.4)]
    for colours, chance, most_a_cell, radius, stretch in kinds:
        if rng.random() < chance:
            count, faded = (
                int(cells * most_a_cell * rng.random() ** 2),
                rng.uniform(0.25 * wet, 0.7) * (mossy or wet),
            )
            tone = np.average([one_of(rng, colours, 0.12), colour], 0, [1 - faded, faded])
            scatter(image, rng, count, px * radius * rng.uniform(0.5, 1.3), tone.tolist(), stretch)
    return image
