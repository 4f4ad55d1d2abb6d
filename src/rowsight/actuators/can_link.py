"""The CAN bus to the valve controllers, whose frames config/can/valves.dbc describes."""

import socket
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import can
import cantools

from rowsight import shipped
from rowsight.errors import RowsightError
from rowsight.motion import MILLISECOND
from rowsight.weeding.config import ValveSettings

BANK_SIZE = 32
"""The valves of one controller."""
MAX_HOLD_MS = 50
CLOCK_WRAP_MS = 2**24

_STATUS_TIMEOUT_NS = 100 * MILLISECOND
_POLL_S, _SEND_TIMEOUT_S = 0.05, 0.005


@cache
def _frames() -> Any:
    return cantools.database.load_file(shipped.CONFIGS / "can/valves.dbc")


def encode(kind: str, bank: int, **signals: int) -> can.Message:
    frame = _frames().get_message_by_name(f"{kind}{bank}")
    return can.Message(
        arbitration_id=frame.frame_id, is_extended_id=False, data=frame.encode(signals)
    )


def decode(message: can.Message, kind: str) -> tuple[int, dict[str, int]] | None:
    """The bank and the signals of a `Command` or a `Status`; None for any other traffic."""
    if message.is_extended_id or message.is_error_frame or len(message.data) != 8:
        return None
    try:
        frame = _frames().get_message_by_frame_id(message.arbitration_id)
    except KeyError:
        return None
    if not frame.name.startswith(kind):
        return None
    return int(frame.name.removeprefix(kind)), frame.decode(bytes(message.data))


def bank_count(nozzles: int) -> int:
    return -(-nozzles // BANK_SIZE)


@contextmanager
def open_bus(settings: ValveSettings) -> Iterator[can.BusABC]:
    """Only one process on this computer may drive a channel."""
    with ExitStack() as stack:
        try:  # the kernel frees an abstract address however its owner ends
            claim = stack.enter_context(socket.socket(socket.AF_UNIX))
            claim.bind(f"\0rowsight-valves-{settings.channel[-80:]}")
        except OSError:
            raise RowsightError(
                f"{settings.channel}: another Rowsight process drives these valves; stop it first"
            ) from None
        try:
            bus = can.Bus(
                settings.channel, settings.interface, ignore_config=True, bitrate=settings.bitrate
            )
        except (can.CanError, OSError, ValueError, ImportError, RuntimeError) as error:
            raise RowsightError(
                f"valves: cannot open {settings.interface} channel {settings.channel}: {error}"
            ) from None
        yield stack.enter_context(bus)


class CanLink:
    """Sends commands, and keeps track of each controller's health and clock."""

    def __init__(self, bus: can.BusABC, nozzles: int) -> None:
        self._bus, self._banks = bus, range(bank_count(nozzles))
        self._heard: dict[int, tuple[int, int]] = {}
        """When each controller last spoke, and its fault code."""
        self._clocks: list[deque[tuple[int, int]]] = [deque(maxlen=5) for _ in self._banks]
        self._send_error = 0, ""
        self._stopping = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def fault(self) -> str:
        since_ns = time.monotonic_ns() - _STATUS_TIMEOUT_NS
        for bank in self._banks:
            heard_ns, code = self._heard.get(bank, (0, 0))
            if heard_ns < since_ns:
                return f"valve controller {bank} is silent; check its power and the CAN bus"
            if code:
                return f"valve controller {bank} reports fault {code}"
        failed_ns, error = self._send_error
        return error if failed_ns > since_ns else ""

    def send(self, bank: int, opened: int, until_ns: int) -> None:
        """Open the valves whose bits are set, until a time on the monotonic clock at the most."""
        now_ns, clocks = time.monotonic_ns(), list(self._clocks[bank])
        hold_ms = min(max((until_ns - now_ns) // MILLISECOND, 0), MAX_HOLD_MS)
        # A status that was slow to arrive makes the clock seem behind, so take the one most ahead.
        guesses = [clock + (now_ns - at_ns) // MILLISECOND for at_ns, clock in clocks] or [0]
        clock_ms = max(guesses, key=lambda guess: clock_difference(guess, guesses[-1]))
        deadline_ms = (clock_ms + hold_ms) % CLOCK_WRAP_MS
        frame = encode("Command", bank, Open=opened, HoldMs=hold_ms, DeadlineMs=deadline_ms)
        try:
            self._bus.send(frame, _SEND_TIMEOUT_S)
        except (can.CanError, OSError) as error:
            self._send_error = now_ns, f"cannot send on the CAN bus: {error}"

    def close(self) -> None:
        self._stopping.set()
        self._reader.join()

    def _read(self) -> None:
        while not self._stopping.is_set():
            try:
                message = self._bus.recv(_POLL_S)
            except (can.CanError, OSError, ValueError):  # it shows as silence
                self._stopping.wait(_POLL_S)
                continue
            if message and (status := decode(message, "Status")) and status[0] in self._banks:
                (bank, signals), now_ns = status, time.monotonic_ns()
                self._clocks[bank].append((now_ns, signals["ClockMs"]))
                self._heard[bank] = now_ns, signals["Fault"]


def clock_difference(later_ms: int, earlier_ms: int) -> int:
    """Between two readings of a controller's clock, which may have wrapped."""
    return (later_ms - earlier_ms + CLOCK_WRAP_MS // 2) % CLOCK_WRAP_MS - CLOCK_WRAP_MS // 2
