"""Switching valves on time."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable

from rowsight.actuators.can_link import BANK_SIZE, CanLink
from rowsight.motion import MILLISECOND, SECOND
from rowsight.percentiles import Percentiles
from rowsight.weeding.schedule import Pulse

SLACK_NS = 3 * MILLISECOND
"""How long after a pulse's end its controller closes it unasked, should the command be late."""

_REFRESH_NS = 10 * MILLISECOND


class ValveDriver:
    """A thread that sends a frame at every edge, and renews it while a valve is open.

    `lateness_ms` holds how long after its time each edge was sent.
    """

    def __init__(self, link: CanLink) -> None:
        self.link, self.lateness_ms = link, Percentiles()
        self._changed = threading.Condition()
        self._pulses: list[Pulse] = []
        self._open: set[int] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, pulses: Iterable[Pulse]) -> None:
        """Replace the plan. Its times are on the monotonic clock."""
        with self._changed:
            self._pulses = list(pulses)
            self._changed.notify()

    def timing(self) -> dict[str, float]:
        with self._changed:
            return self.lateness_ms.summary() or {}

    def close(self) -> None:
        """Close every valve, and end."""
        with self._changed:
            self._pulses, self._stopping = [], True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        with self._changed:
            while True:
                now_ns = time.monotonic_ns()
                self._switch(now_ns)
                if self._stopping:
                    return
                edges = [ns for pulse in self._pulses for ns in pulse[1:] if ns > now_ns]
                edge_ns = min(edges, default=now_ns + SECOND)
                wake_ns = min(edge_ns, now_ns + _REFRESH_NS) if self._open else edge_ns
                self._changed.wait((wake_ns - time.monotonic_ns()) / SECOND)
                if edges and (late_ns := time.monotonic_ns() - edge_ns) >= 0:
                    self.lateness_ms.add(late_ns / MILLISECOND)

    def _switch(self, now_ns: int) -> None:
        banks: dict[int, list[Pulse]] = defaultdict(list, {bank: [] for bank in self._open})
        for pulse in self._pulses:
            if pulse.open_ns <= now_ns < pulse.close_ns:
                banks[pulse.nozzle // BANK_SIZE].append(pulse)
        for bank, pulses in banks.items():
            bits = sum({1 << pulse.nozzle % BANK_SIZE for pulse in pulses})
            first_close_ns = min((pulse.close_ns for pulse in pulses), default=0)
            self.link.send(bank, bits, first_close_ns + SLACK_NS)
        self._open = {bank for bank, pulses in banks.items() if pulses}
