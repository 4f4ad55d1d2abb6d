"""The CSV sheet of a water run, in which the operator enters what the tape measure says."""

import csv
import math
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from rowsight.errors import RowsightError
from rowsight.files import atomic
from rowsight.weeding.water_run import Mark

FORMAT_VERSION = 1
MEASURED = ("start_mm", "end_mm", "left_mm")

# Whole numbers, which a spreadsheet keeps in any locale.
_LOGGED = ("open_x_mm", "open_mm_s", "close_x_mm", "close_mm_s", "y_mm", "yaw_mrad")
_COLUMNS = ("mark", "nozzle", *MEASURED, *_LOGGED, "format_version")
_MAX_BYTES = 1_000_000


def write_sheet(path: Path, marks: Sequence[Mark]) -> None:
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(_COLUMNS)
        for number, mark in enumerate(marks, 1):
            first, last = mark.opened, mark.closed
            logged = (first.x, first.forward_m_s, last.x, last.forward_m_s)
            middle = (first.y + last.y) / 2, (first.yaw + last.yaw) / 2
            thousandths = (round(1000 * value) for value in (*logged, *middle))
            sheet.writerow((number, mark.nozzle, "", "", "", *thousandths, FORMAT_VERSION))


def read_sheet(path: Path) -> dict[str, np.ndarray]:
    """The columns, over the marks that were measured."""
    if path.stat().st_size > _MAX_BYTES:
        raise RowsightError(f"{path}: over {_MAX_BYTES} bytes, too large for a sheet of marks")
    text = path.read_text("utf-8-sig", "replace")
    lines = list(dropwhile(lambda line: MEASURED[0] not in line.lower(), text.splitlines()))
    delimiter = max(",;\t", key=(lines or [""])[0].count)
    header, *rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)) or [[]]
    header = [name.strip().lower() for name in header]
    if faulty := [name for name in (*MEASURED, *_COLUMNS) if header.count(name) != 1]:
        raise RowsightError(
            f"{path}: needs one column '{faulty[0]}'; is it a water run's sheet, as UTF-8 CSV?"
        )
    table = []
    for row in rows:
        cells = dict(zip(header, map(str.strip, row), strict=False))
        if not any(cells.get(name) for name in MEASURED):
            continue
        where = f"{path}, mark {cells.get('mark', '?'):.20}"
        if any(row[len(header) :]):
            raise RowsightError(f"{where}: more cells than columns; is there a decimal comma?")
        table.append([_number(cells.get(name, ""), f"{where}: {name}") for name in _COLUMNS])
    if not table:
        raise RowsightError(f"{path}: no mark is measured; fill in {', '.join(MEASURED)}")
    columns = dict(zip(_COLUMNS, np.array(table).T, strict=True))
    if (columns["format_version"] != FORMAT_VERSION).any():
        raise RowsightError(f"{path}: format_version is not {FORMAT_VERSION} in every row")
    return columns


def _number(text: str, where: str) -> float:
    try:
        value = float(text.removesuffix("mm").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise RowsightError(f"{where} is {text!r:.30}, not a number")
    return value
