"""The log of trays: one CSV line for each."""

from collections.abc import Iterable

from rowsight.trays.grades import GRADE_NAMES
from rowsight.trays.hands import Cell
from rowsight.trays.tray import Tray

NAME, FORMAT_VERSION = "trays.csv", 1
COLUMNS = (
    "triggered_ns",
    "tray_id",
    "photo",
    "state",
    "cause",
    *GRADE_NAMES,
    "picked",
    "refill",
    "unconfirmed",
    "format_version",
)


def cell_names(cells: Iterable[Cell]) -> str:
    """Rows and columns of the image, from 1."""
    return " ".join(f"r{row + 1}c{column + 1}" for row, column in cells)


def row(tray: Tray) -> tuple[object, ...]:
    facts = tray.triggered_ns, tray.tray_id, tray.photo, tray.state, tray.cause
    lists = cell_names(tray.refill), cell_names(tray.unconfirmed)
    return *facts, *tray.counts.values(), len(tray.picked), *lists, FORMAT_VERSION
