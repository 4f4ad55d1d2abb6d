"""Weeds per square metre as GeoTIFF, in square tiles of the UTM grid."""

from pathlib import Path

import numpy as np
import tifffile

from rowsight.files import atomic

PATTERN = "weed_density_*.tif"

_SIDE_M = 256  # and pixels
_MIN_AREA_M2 = 0.1  # a cell of which less was seen is taken as this large, lest one weed fill it
_TILES_IN_MEMORY = 4

Key = tuple[int, int, int]
"""The EPSG code, and the easting and northing of the south-west corner."""


class DensityTiles:
    """A file's first band is the density, and its second the square metres that were seen."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tiles: dict[Key, np.ndarray] = {}
        """Weeds and seen area, the longest unused first."""
        self._changed: set[Key] = set()

    def add(self, epsg: int, weeds: np.ndarray, seen: np.ndarray, each_m2: float) -> None:
        """`weeds` and `seen` are points in UTM, as x + iy. Each of `seen` stands for an area."""
        for band, points, amount in ((0, weeds, 1), (1, seen, each_m2)):
            corners, cells = np.divmod(np.floor([points.real, points.imag]).astype(int).T, _SIDE_M)
            for corner in np.unique(corners, axis=0):
                east, north = cells[(corners == corner).all(axis=1)].T
                tile = self._tile((epsg, int(corner[0]) * _SIDE_M, int(corner[1]) * _SIDE_M))
                np.add.at(tile[band], (_SIDE_M - 1 - north, east), amount)

    def save(self) -> None:
        for key in self._changed:
            weeds, area = self._tiles[key]
            density = np.where(area > 0, weeds / np.maximum(area, _MIN_AREA_M2), np.nan)
            with atomic(self._path(key), durable=True) as draft:
                _write_geotiff(draft, np.stack([density, area]).astype(np.float32), key)
        self._changed.clear()
        self._tiles = dict(list(self._tiles.items())[-_TILES_IN_MEMORY:])

    def _tile(self, key: Key) -> np.ndarray:
        if (tile := self._tiles.pop(key, None)) is None:
            tile = np.zeros((2, _SIDE_M, _SIDE_M), np.float32)
            if (path := self._path(key)).exists():
                density, tile[1] = tifffile.imread(path)
                tile[0] = np.nan_to_num(density) * np.maximum(tile[1], _MIN_AREA_M2)
        self._tiles[key] = tile
        self._changed.add(key)
        return tile

    def _path(self, key: Key) -> Path:
        return self._folder / PATTERN.replace("*", "_".join(map(str, key)))


def _write_geotiff(path: Path, bands: np.ndarray, key: Key) -> None:
    epsg, east, north = key
    # Version 1.1.0 with three keys: a projected model, pixels that are areas, and the EPSG code.
    geo_keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, epsg)
    tifffile.imwrite(
        path,
        bands,
        photometric="minisblack",
        planarconfig="separate",
        compression="zlib",
        description="Rowsight weed density, format_version 1",
        metadata=None,
        extratags=[
            (33550, "d", 3, (1, 1, 0), True),  # ModelPixelScale
            (33922, "d", 6, (0, 0, 0, east, north + _SIDE_M, 0), True),  # ModelTiepoint
            (34735, "H", len(geo_keys), geo_keys, True),  # GeoKeyDirectory
            (42113, "s", 0, "nan", True),  # GDAL_NODATA
        ],
    )
