"""A PLC, as a real Modbus client that knows only the manual's register map."""

import socket
import time
from typing import NamedTuple

from pymodbus.client import ModbusTcpClient

COMMANDS = ["photograph", "stroke", "acknowledge", "cancel", "silence", "arm", "disarm"]
OUTCOMES = "done waiting pick repeated hold refused unknown_tray out_of_order id_in_use queue_full"
OUTCOMES = [*OUTCOMES.split(), "expired", "invalid", "no_answer"]


class Reply(NamedTuple):
    outcome: str
    strokes: int
    row: int
    shift: int
    picks: int


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(condition, seconds=60, pause=0.001):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end
        time.sleep(pause)
    return result


class Plc:
    def __init__(self, port):
        self.client, self.sequence = ModbusTcpClient("127.0.0.1", port=port), 0
        until(self.client.connect, pause=0.2)

    def read(self, address, count):
        return self.client.read_holding_registers(address, count=count).registers

    def write(self, command, tray_id=0, number=0, picks=0, again=False):
        self.sequence = self.sequence if again else self.sequence % 0xFFFF + 1
        self.asked = [*divmod(tray_id, 2**16), number]
        words = [COMMANDS.index(command) + 1, *self.asked, *divmod(picks, 2**16), self.sequence]
        assert not self.client.write_registers(0, words).isError()

    def reply(self):
        words = until(lambda: (words := self.read(100, 10))[0] == self.sequence and words)
        assert words[2:5] == self.asked
        return Reply(OUTCOMES[words[1] - 1], *words[5:8], words[8] << 16 | words[9])

    def ask(self, *request):
        self.write(*request)
        return self.reply()

    def status(self):
        _, _, flags, alarms, queued, cause, *_ = self.read(110, 11)
        names = {
            name for bit, name in enumerate(["armed", "hold", "silent", "dry"]) if flags >> bit & 1
        }
        return {"flags": names, "alarms": alarms, "queued": queued, "cause": cause}

    def refill(self):
        return [
            16 * n + bit
            for n, word in enumerate(self.read(200, 100))
            for bit in range(16)
            if word >> bit & 1
        ]
