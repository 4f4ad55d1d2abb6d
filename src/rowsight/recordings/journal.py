"""The tray node's journal: an SQLite file in which each change is on the disk before it is sent."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from rowsight.errors import RowsightError
from rowsight.trays.config import TrayConfig
from rowsight.trays.controller import REMEMBERED_TRAYS
from rowsight.trays.grades import HEALTHY
from rowsight.trays.tray import Tray

NAME, FORMAT_VERSION = "journal.sqlite", 1

_TRAY = TypeAdapter(Tray)
_SET_UP = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS trays (serial INTEGER PRIMARY KEY, queued INTEGER, tray TEXT);
    PRAGMA user_version = {FORMAT_VERSION};
"""


class Journal:
    """Use `open_journal`. `trays` are those that it held then, oldest first."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._connection = path, connection
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise RowsightError(f"{path}: written by a newer Rowsight")
        connection.executescript(_SET_UP)
        with connection:
            past = (
                "SELECT serial FROM trays WHERE NOT queued ORDER BY serial DESC LIMIT -1 OFFSET ?"
            )
            connection.execute(f"DELETE FROM trays WHERE serial IN ({past})", [REMEMBERED_TRAYS])
        rows = connection.execute("SELECT tray FROM trays ORDER BY serial")
        self.trays = [_TRAY.validate_json(text) for (text,) in rows]

    def save(self, trays: Sequence[Tray]) -> None:
        rows = [(tray.serial, tray.is_queued, _TRAY.dump_json(tray).decode()) for tray in trays]
        try:
            with self._connection:
                self._connection.executemany("REPLACE INTO trays VALUES (?, ?, ?)", rows)
        except sqlite3.Error as error:
            raise RowsightError(f"{self._path}: cannot be written: {error}") from None


@contextmanager
def open_journal(config: TrayConfig) -> Iterator[Journal]:
    path = config.records_folder / NAME
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=1, check_same_thread=False)) as connection:
            journal = Journal(path, connection)
            _check_plans(journal.trays, config, path)
            yield journal
    except (sqlite3.Error, ValidationError) as error:
        locked = "locked" in str(error)
        cause = "another tray node has it open" if locked else f"cannot be read: {error!s:.80}"
        raise RowsightError(f"{path}: {cause}") from None


def _check_plans(trays: Sequence[Tray], config: TrayConfig, path: Path) -> None:
    for tray in trays:
        if tray.is_queued and tray.strokes:
            grades = np.array(tray.grades)
            if grades.shape != config.tray.layout or tray.strokes != config.hands.plan(
                grades == HEALTHY
            ):
                raise RowsightError(
                    f"{path}: tray {tray.tray_id} was planned for other hands or cells; restore "
                    "the config, or clear the machine and move this file away"
                )
