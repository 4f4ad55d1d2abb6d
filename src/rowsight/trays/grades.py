"""The grades of a tray's cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rowsight.errors import RowsightError

HEALTHY, WEAK, EMPTY, UNKNOWN = range(4)
GRADE_NAMES = ("healthy", "weak", "empty", "unknown")
PLANT, SKIP = 4, 5
"""Labels that say less than a grade: healthy or weak, and weak or empty."""
LABEL_NAMES = (*GRADE_NAMES, "plant", "skip")
ALLOWED = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [1, 1, 0], [0, 1, 1]], bool)
"""For each label, whether the cell may be healthy, weak and empty."""

WEAK_BELOW, MIN_LEAF_AREA = 0.5, 0.02
"""Unless a grower says otherwise, a seedling is weak under this share of the usual leaf area, and
under this share of a cell."""
MAX_SIDE = 40


class Layout(NamedTuple):
    """A tray's cells, as the image shows them."""

    rows: int
    columns: int

    @classmethod
    def parse(cls, given: str | Sequence[int]) -> "Layout":
        text = given if isinstance(given, str) else "x".join(map(str, given))
        found = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7*]\s*(\d{1,9})\s*", text)
        if not found or not all(1 <= int(side) <= MAX_SIDE for side in found.groups()):
            raise RowsightError(f"'{text}' is not ROWSxCOLS, such as 12x6, up to {MAX_SIDE} each")
        return cls(*map(int, found.groups()))

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}"


def names_of(grades: np.ndarray) -> list[list[str]]:
    return np.array(GRADE_NAMES)[grades].tolist()
