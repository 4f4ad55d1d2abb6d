"""A valve controller on a CAN bus, doing what config/can/valves.dbc asks of a real one."""

import threading
import time
from collections import deque

import can

from rowsight.actuators import can_link
from rowsight.actuators.can_link import BANK_SIZE, CLOCK_WRAP_MS, MAX_HOLD_MS
from rowsight.motion import MILLISECOND, SECOND
from rowsight.weeding.schedule import Pulse

_STATUS_PERIOD_NS = 20 * MILLISECOND


class SimulatedValveController:
    """Plays every bank. `pulses` holds the latest that ended, on the monotonic clock."""

    def __init__(self, bus: can.BusABC, nozzles: int) -> None:
        self._bus, self._until_ns = bus, [0] * can_link.bank_count(nozzles)
        self.opened_ns: dict[int, int] = {}
        """When each valve that is open now was opened."""
        self.pulses: deque[Pulse] = deque(maxlen=10_000)
        self.fault_code = 0
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping = True
        self._thread.join()

    def _run(self) -> None:
        status_ns = 0
        while not self._stopping:
            message = self._bus.recv(max(status_ns - time.monotonic_ns(), 0) / SECOND)
            now_ns = time.monotonic_ns()
            for bank, until_ns in enumerate(self._until_ns):
                if until_ns <= now_ns:  # a hardware timer would have fired exactly then
                    self._set(bank, 0, until_ns)
            command = message and can_link.decode(message, "Command")
            if command and command[0] < len(self._until_ns):
                self._obey(*command, now_ns)
            if now_ns >= status_ns:
                status_ns = now_ns + _STATUS_PERIOD_NS
                self._report(now_ns)

    def _obey(self, bank: int, signals: dict[str, int], now_ns: int) -> None:
        left_ms = can_link.clock_difference(signals["DeadlineMs"], now_ns // MILLISECOND)
        hold_ms = min(signals["HoldMs"], MAX_HOLD_MS, left_ms)
        self._until_ns[bank] = now_ns + hold_ms * MILLISECOND
        self._set(bank, signals["Open"] if hold_ms > 0 else 0, now_ns)

    def _set(self, bank: int, bits: int, at_ns: int) -> None:
        for bit in range(BANK_SIZE):
            nozzle = bank * BANK_SIZE + bit
            if bits >> bit & 1:
                self.opened_ns.setdefault(nozzle, at_ns)
            elif nozzle in self.opened_ns:
                self.pulses.append(Pulse(nozzle, self.opened_ns[nozzle], at_ns))
                del self.opened_ns[nozzle]

    def _report(self, now_ns: int) -> None:
        clock_ms = now_ns // MILLISECOND % CLOCK_WRAP_MS
        for bank in range(len(self._until_ns)):
            bits = sum(1 << n % BANK_SIZE for n in self.opened_ns if n // BANK_SIZE == bank)
            status = can_link.encode(
                "Status", bank, Open=bits, Fault=self.fault_code, ClockMs=clock_ms
            )
            self._bus.send(status)
