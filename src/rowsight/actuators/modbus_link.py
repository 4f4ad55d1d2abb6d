"""A Modbus TCP server for a transplanter's PLC. docs/registers.md has the register map."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from rowsight.errors import RowsightError
from rowsight.trays.events import CAUSES, Answer, Command, Outcome, Request

MAP_VERSION = 1
REQUEST, SEQUENCE, ANSWER, STATUS, REFILL, END = 0, 6, 100, 110, 200, 300
ANSWER_TIMEOUT_S = STATUS_TIMEOUT_S = 1.0

_REGISTER_FUNCTIONS = {3, 4, 6, 16}

Reply = Callable[[Answer, float], None]
"""Takes the answer and the seconds for which its picks hold."""


class Status(NamedTuple):
    armed: bool = False
    hold: bool = True
    alarms: int = 0
    cause: str = ""
    refused_tray_id: int = 0
    queued: int = 0
    refill_tray_id: int = 0
    refill: Sequence[int] = ()


@dataclass
class _Exchange:
    words: list[int]
    until: float
    answer: Answer | None = None
    is_read: bool = False


def _halves(value: int) -> list[int]:
    return [value >> 16, value & 0xFFFF]


class Registers:
    """Turns writes into requests for `forward`, and answers and status into reads."""

    def __init__(self, forward: Callable[[Request, Reply], None], *, dry_run: bool) -> None:
        self._forward, self._dry_run, self._lock = forward, dry_run, threading.RLock()
        self._exchange: _Exchange | None = None
        self._status, self._status_until, self._beats = Status(), 0.0, 0

    @property
    def is_linked(self) -> bool:
        return time.monotonic() < self._status_until

    def report(self, status: Status) -> None:
        with self._lock:
            self._status, self._status_until = status, time.monotonic() + STATUS_TIMEOUT_S
            self._beats += 1

    def unlink(self) -> None:
        self._status_until = 0

    async def access(
        self,
        function: int,
        _: int,
        address: int,
        count: int,
        words: list[int],
        written: list | None,
    ) -> ExcCodes | None:
        """Called by pymodbus before each read, and before each write takes effect."""
        if function not in _REGISTER_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        with self._lock:
            if written and address + count > SEQUENCE:
                self._submit(words[:address] + written)
            elif not written:
                self._fill(words, reads_picks=address < STATUS and address + count >= STATUS)
        return None

    def _submit(self, words: list[int]) -> None:
        last = self._exchange
        if last and last.words == words and not last.is_read:
            return  # the PLC sent its write again, and has yet to see the answer
        self._exchange = exchange = _Exchange(words, time.monotonic() + ANSWER_TIMEOUT_S)

        def reply(answer: Answer, seconds: float) -> None:
            with self._lock:
                if exchange.answer is None:
                    exchange.answer, exchange.until = answer, time.monotonic() + seconds

        command, id_high, id_low, number, picks_high, picks_low, _ = words
        if command not in tuple(Command):
            reply(Answer(Outcome.INVALID), 0)
        elif not self.is_linked:
            reply(Answer(Outcome.NO_ANSWER), 0)
        else:
            tray_id, picks = id_high << 16 | id_low, picks_high << 16 | picks_low
            self._forward(Request(Command(command), tray_id, number, picks), reply)

    def _fill(self, words: list[int], *, reads_picks: bool) -> None:
        status = self._status if self.is_linked else Status()
        if exchange := self._exchange:
            is_late, answer = time.monotonic() > exchange.until, exchange.answer
            if answer is None and is_late:
                answer = exchange.answer = Answer(Outcome.NO_ANSWER)
            elif answer and answer.outcome == Outcome.PICK and is_late:
                answer = Answer(Outcome.EXPIRED)
            words[ANSWER:STATUS] = [0] * (STATUS - ANSWER)
            if answer:
                *asked, _, _, sequence = exchange.words
                stroke = answer.strokes, answer.row, answer.shift, *_halves(answer.picks)
                words[ANSWER:STATUS] = sequence, answer.outcome, *asked[1:], *stroke
                exchange.is_read |= reads_picks or answer.outcome != Outcome.PICK
        flags = status.armed | status.hold << 1 | (not self.is_linked) << 2 | self._dry_run << 3
        told = [MAP_VERSION, self._beats & 0xFFFF, flags, status.alarms, status.queued]
        told += [CAUSES.index(status.cause), *_halves(status.refused_tray_id)]
        told += [*_halves(status.refill_tray_id), len(status.refill)]
        words[STATUS : STATUS + len(told)] = told
        cells = np.zeros(16 * (END - REFILL), bool)
        cells[list(status.refill)] = True
        words[REFILL:END] = np.packbits(cells, bitorder="little").view("<u2").tolist()


@contextmanager
def serving(registers: Registers, host: str, port: int) -> Iterator[None]:
    """Serve on a thread of its own, to any unit id."""
    blocks = [
        SimData(REQUEST, SEQUENCE + 1, datatype=DataType.REGISTERS),
        SimData(ANSWER, END - ANSWER, datatype=DataType.REGISTERS, readonly=True),
    ]

    async def listen() -> ModbusTcpServer:
        server = ModbusTcpServer(
            SimDevice(0, blocks, action=registers.access), address=(host, port)
        )
        await server.serve_forever(background=True)
        return server

    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    try:
        try:
            server = asyncio.run_coroutine_threadsafe(listen(), loop).result()
        except RuntimeError:
            raise RowsightError(f"cannot serve Modbus on {host}, port {port}") from None
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
