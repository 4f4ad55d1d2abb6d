"""The Modbus bridge: a lifecycle node that lets a PLC make the tray node's requests."""

import argparse
import sys
from dataclasses import replace
from typing import Any

from rowsight_msgs.srv import TrayRequest

from rowsight.actuators.modbus_link import ANSWER_TIMEOUT_S, Registers, Reply, Status, serving
from rowsight.errors import RowsightError
from rowsight.motion import SECOND
from rowsight.trays.config import LOOPBACK, TrayConfig
from rowsight.trays.events import Request
from rowsight_ros import diagnostics, topics, tray_service
from rowsight_ros.lifecycle import MachineNode, run

_REQUEST_LIFETIME_NS = round(ANSWER_TIMEOUT_S / 2 * SECOND)  # the other half is for the answer


class ModbusNode(MachineNode[TrayConfig]):
    """It serves only while it is active."""

    def __init__(self, *, dry_run: bool) -> None:
        super().__init__("modbus", TrayConfig)
        self._dry_run, self._hears_simulation = dry_run, False
        self._diagnostics = diagnostics.Diagnostics(
            self, topics.Publishers(self, {"diagnostics": topics.DIAGNOSTICS})
        )
        self._client = self.create_client(TrayRequest, tray_service.NAME)
        self._pending: Any = None
        self.fix_the_clock()

    def start(self) -> None:
        if self.get_parameter("use_sim_time").value and not self._dry_run:
            raise RowsightError("use_sim_time is set, so no PLC may be served; add --dry-run")
        settings = self.config.modbus
        self._registers = Registers(self._forward, dry_run=self._dry_run)
        address = (
            (LOOPBACK, settings.dry_run_port) if self._dry_run else (settings.host, settings.port)
        )
        self.running.enter_context(serving(self._registers, str(address[0]), address[1]))
        topics.subscribe(self, self.running, tray_service.STATUS, self._on_status)
        topics.every(self, self.running, diagnostics.PERIOD_S, self._diagnose)

    def _forward(self, request: Request, reply: Reply) -> None:
        def on_answer(future: Any) -> None:
            answer = tray_service.read_answer(future.result())
            reply(answer, (answer.expires_ns - topics.now(self).ros_ns) / SECOND)

        if self._pending and not self._pending.done():
            self._client.remove_pending_request(self._pending)
        request = replace(request, expires_ns=topics.now(self).ros_ns + _REQUEST_LIFETIME_NS)
        self._pending = self._client.call_async(tray_service.write_request(request))
        self._pending.add_done_callback(on_answer)

    def _on_status(self, message: Any) -> None:
        self._hears_simulation = message.simulated and not self._dry_run
        if self._hears_simulation:
            self._registers.unlink()
        elif self._client.service_is_ready():
            refusal = message.cause, message.refused_tray_id
            refill = message.refill_tray_id, message.refill
            flags = message.armed, bool(message.hold), message.alarms
            self._registers.report(Status(*flags, *refusal, len(message.queue), *refill))

    def _diagnose(self) -> None:
        fault = "" if self._registers.is_linked else "the tray node is silent"
        fault = "the tray node runs under use_sim_time" if self._hears_simulation else fault
        values = {"state": "serving", "dry_run": self._dry_run}
        self._diagnostics.report([fault], values, stopped=bool(fault))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--dry-run", action="store_true", help="serve modbus.dry_run_port, on loopback"
    )
    return run(parser, lambda args: ModbusNode(dry_run=args.dry_run))


if __name__ == "__main__":
    sys.exit(main())
