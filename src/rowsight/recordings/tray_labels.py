"""A tray's labels as words: LabelMe or X-AnyLabeling JSON, and grids typed in a spreadsheet."""

import csv
import re
import unicodedata
from collections.abc import Mapping
from itertools import dropwhile, zip_longest
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple
from zipfile import BadZipFile

import cv2
import numpy as np

from rowsight.errors import RowsightError
from rowsight.recordings.drawings.drawing import Drawing
from rowsight.trays.grades import EMPTY, HEALTHY, MAX_SIDE, PLANT, SKIP, UNKNOWN, WEAK, Layout
from rowsight.trays.grid import Grid, box_corners, in_reading_order, transform

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_MAX_SHEET_BYTES = 1_000_000
_SYNONYMS = {
    HEALTHY: "healthy h good ok pick",
    WEAK: "weak w lodged small",
    EMPTY: "empty e 0 missing ungerminated notgerminated",
    PLANT: "plant p 1 germinated notempty seedling",
    SKIP: "skip",
    UNKNOWN: "unknown ? ignore",
}
Words = Mapping[str, int]
WORDS: Words = {word: label for label, words in _SYNONYMS.items() for word in words.split()}
_MEANINGS = ", ".join(words.split()[0] for words in _SYNONYMS.values())


def parse_words(text: str | None) -> Words:
    """The usual words, and a user's own from a list such as `gut=healthy,leer=empty`."""
    pairs = [entry.partition("=") for entry in (text or "").split(",") if entry.strip()]
    return {
        **WORDS,
        **{_plain(word): _label(usual, WORDS, "--label-map") for word, _, usual in pairs},
    }


def _plain(word: str) -> str:
    return re.sub(r"[\s_-]|\.0$", "", unicodedata.normalize("NFKC", word).casefold())


def _label(word: str, words: Words, where: object) -> int:
    if _plain(word) not in words:
        found = f"{word!r:.40} is not" if word else "a blank is not"
        raise RowsightError(f"{where}: {found} one of {_MEANINGS}; --label-map adds words")
    return words[_plain(word)]


def read_sheet(path: Path, words: Words) -> np.ndarray:
    """One word a cell. A title, blank rows and columns, and headings are dropped."""
    if path.stat().st_size > _MAX_SHEET_BYTES:
        raise RowsightError(f"{path}: over {_MAX_SHEET_BYTES} bytes, too large for a tray's labels")
    rows = _workbook_rows(path) if path.suffix.lower() == ".xlsx" else _text_rows(path)
    rows = [row for row in dropwhile(lambda row: _is_title(row, words), rows) if any(row)]
    if len(rows) > MAX_SIDE + 1 or any(any(row[4 * MAX_SIDE :]) for row in rows):
        raise RowsightError(f"{path}: more than {MAX_SIDE} rows or columns")
    for _ in range(2):  # rows, then columns
        rows = rows[1:] if rows and _is_heading(rows[0]) else rows
        rows = [list(line) for line in zip_longest(*rows, fillvalue="") if any(line)]
    if not rows:
        raise RowsightError(f"{path}: holds no grid")
    labels = [
        [_label(word, words, f"{path}, row {r}, column {c}") for c, word in enumerate(row, 1)]
        for r, row in enumerate(rows, 1)
    ]
    return np.array(labels, np.uint8)


def _text_rows(path: Path) -> list[list[str]]:
    text = path.read_text("utf-8-sig", "replace")
    if "\0" in text:
        raise RowsightError(f"{path}: not UTF-8 text; save it as CSV UTF-8, or as .xlsx")
    lines = [line for line in text.splitlines() if not re.fullmatch("sep=.", line.strip())]
    delimiter = max(",;\t ", key=lambda mark: text.count(mark) if mark != " " else 0.5)
    try:
        return [
            [c.strip() for c in row]
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ]
    except csv.Error as error:
        raise RowsightError(f"{path}: not a grid: {error}") from None


def _workbook_rows(path: Path) -> list[list[str]]:
    import openpyxl

    try:
        with path.open("rb") as file:
            sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
            cells = sheet.iter_rows(max_row=4 * MAX_SIDE, max_col=4 * MAX_SIDE, values_only=True)
            return [["" if cell is None else str(cell).strip() for cell in row] for row in cells]
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise RowsightError(f"{path}: damaged, or not an Excel workbook") from None


def _is_title(row: list[str], words: Words) -> bool:
    return sum(map(bool, row)) < 2 and not any(_plain(cell) in words for cell in row)


def _is_heading(line: list[str]) -> bool:
    named = [cell.casefold() for cell in line if cell]
    return any(
        len(names) > 1
        and names in ([*map(str, range(1, len(names) + 1))], [*ascii_lowercase[: len(names)]])
        for names in (named, named[1:])
    )


class Marks(NamedTuple):
    """The middles of the shapes that were drawn on a photo, and their labels."""

    source: str
    places_xy: np.ndarray
    labels: list[int]

    @classmethod
    def of(cls, drawing: Drawing, words: Words) -> "Marks":
        if not 0 < len(drawing.shapes) <= 4 * MAX_SIDE**2:
            raise RowsightError(f"{drawing.source}: has {len(drawing.shapes)} shapes for its cells")
        places = np.array([shape.xyxy.reshape(2, 2).mean(axis=0) for shape in drawing.shapes])
        labels = [_label(shape.label, words, drawing.source) for shape in drawing.shapes]
        return cls(drawing.source, places, labels)

    def grid(self) -> Grid | None:
        """The grid that the marks themselves show, if nearly every cell has one."""
        places = self.places_xy.astype(np.float32)
        box = in_reading_order(cv2.boxPoints(cv2.minAreaRect(places)))
        corners = places[np.linalg.norm(places[:, None] - box, axis=2).argmin(axis=0)]
        if len(places) >= 4 and cv2.isContourConvex(corners):
            square = transform(
                cv2.getPerspectiveTransform(corners, box_corners(1, 1).astype("f4")), places
            )
            steps = np.array([_steps(axis) for axis in square.T])
            cells, layout = np.rint(square * steps), Layout(*(steps[::-1] + 1).tolist())
            matrix, _ = cv2.findHomography(cells + 0.5, places)
            if matrix is not None and len(places) >= 0.8 * np.prod(layout):
                misses = transform(np.linalg.inv(matrix), places) - cells - 0.5
                if np.median(np.abs(misses)) < 0.15:
                    return Grid(layout, matrix)
        return None

    def on(self, grid: Grid) -> np.ndarray:
        labels = np.full(grid.layout, UNKNOWN, np.uint8)
        cells = np.floor(transform(np.linalg.inv(grid.image_from_grid), self.places_xy))
        for (column, row), label in zip(cells.astype(int), self.labels, strict=True):
            where = f"{self.source}, row {row + 1}, column {column + 1}"
            if not (0 <= row < grid.layout.rows and 0 <= column < grid.layout.columns):
                raise RowsightError(f"{where}: a shape outside the {grid.layout} tray")
            if labels[row, column] not in (UNKNOWN, label):
                raise RowsightError(f"{where}: two shapes with different labels")
            labels[row, column] = label
        return labels


def _steps(places: np.ndarray) -> int:
    """Into how many equal steps places from 0 to 1 fall: the fewest that fit nearly the best."""
    fits = np.cos(2 * np.pi * np.outer(np.arange(1, MAX_SIDE), places)).mean(axis=1)
    return int(np.argmax(fits >= fits.max() - 0.1)) + 1
