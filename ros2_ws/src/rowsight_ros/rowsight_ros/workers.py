"""The node's background threads."""

import queue
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Generic, TypeVar

Item = TypeVar("Item")


class NewestOnly(Generic[Item]):
    """Works on the newest item offered. `overtaken` counts those that it never got to."""

    def __init__(self, work: Callable[[Item], None]) -> None:
        self._work = work
        self._changed = threading.Condition()
        self._item: Item | None = None
        self._stopping = False
        self.overtaken = 0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def offer(self, item: Item) -> None:
        with self._changed:
            self.overtaken += self._item is not None
            self._item = item
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopping or self._item is not None)
                item, self._item = self._item, None
            if self._stopping or item is None:
                return
            self._work(item)


class Recorder(Generic[Item]):
    """Writes items without ever holding up the caller. After a `fault`, the recording ends."""

    def __init__(
        self, path: Path, writer: AbstractContextManager[Callable[[Item], object]], backlog: int
    ) -> None:
        self._path, self._writer, self._backlog = path, writer, backlog
        self._items: queue.SimpleQueue[Item | None] = queue.SimpleQueue()
        self.fault = ""
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def add(self, item: Item) -> None:
        if self._items.qsize() > self._backlog:
            self.fault = self.fault or f"{self._path}: the disk is too slow; recording stopped"
        if not self.fault:
            self._items.put(item)

    def stop(self) -> None:
        self._items.put(None)
        self._thread.join(timeout=5)

    def _run(self) -> None:
        try:
            with self._writer as write:
                while (item := self._items.get()) is not None:
                    write(item)
        except Exception as error:  # the thread must say why it ends
            self.fault = f"{self._path}: {error}; recording stopped"
