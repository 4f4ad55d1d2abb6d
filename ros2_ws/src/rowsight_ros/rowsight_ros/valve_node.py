"""The valve bridge: a lifecycle node that times the weeding node's pulses onto a CAN bus."""

import argparse
import sys
from typing import Any

from rowsight import messages
from rowsight.actuators.gate import Gate
from rowsight.cli.options import add_dry_run
from rowsight.motion import MILLISECOND, SECOND
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import TICK_NS
from rowsight.weeding.outputs import read_commands
from rowsight.workflows.valves import is_dry_run, open_valves
from rowsight_ros import diagnostics, topics
from rowsight_ros.lifecycle import MachineNode, run


class ValveNode(MachineNode[WeedingConfig]):
    """Activating opens the bus, and deactivating closes every valve."""

    def __init__(self, *, dry_run: bool) -> None:
        super().__init__("valves", WeedingConfig)
        self._asked_dry_run = dry_run
        outputs = {"status": topics.VALVE_STATUS, "diagnostics": topics.DIAGNOSTICS}
        self._outputs = topics.Publishers(self, outputs)
        self._diagnostics = diagnostics.Diagnostics(self, self._outputs)
        self.fix_the_clock()

    def start(self) -> None:
        sim_time, boom = self.get_parameter("use_sim_time").value, self.config.boom
        self._dry_run = is_dry_run(self.config, asked=self._asked_dry_run)
        valves = open_valves(self.config, dry_run=self._dry_run, sim_time=sim_time)
        self._driver = self.running.enter_context(valves)
        timeout_ns = round(boom.command_lifetime_ms * MILLISECOND)
        self._gate = Gate(len(boom.nozzles_y_mm), timeout_ns, real_time=not sim_time)
        topics.subscribe(self, self.running, topics.VALVE_COMMANDS, self._on_command)
        topics.every(self, self.running, TICK_NS / SECOND, self._watch)
        topics.every(self, self.running, diagnostics.PERIOD_S, self._diagnose)

    def _on_command(self, command: Any) -> None:
        now = topics.now(self)
        self._gate.offer(command.ticket, read_commands(command.schedule), now)
        self._gate.check(now, self._driver.link.fault)
        self._driver.follow(self._gate.pulses)

    def _watch(self) -> None:
        gate, now, fault = self._gate, topics.now(self), self._driver.link.fault
        gate.check(now, fault)
        if not gate.is_open:
            self._driver.follow([])
        status = messages.build(
            topics.VALVE_STATUS.type_name,
            header=messages.header(now.ros_ns, ""),
            ticket=gate.ticket,
            dry_run=self._dry_run,
            fault=fault,
            last_trip=gate.last_trip,
        )
        self._outputs.publish("status", status)

    def _diagnose(self) -> None:
        gate, fault = self._gate, self._driver.link.fault
        values = {
            "state": "armed" if gate.is_open else "disarmed",
            "dry_run": self._dry_run,
            "last_trip": gate.last_trip,
            "edges": self._driver.lateness_ms.count,
        } | {f"edge_late_ms_{name}": value for name, value in self._driver.timing().items()}
        self._diagnostics.report([fault], values, stopped=bool(fault))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dry_run(parser)
    return run(parser, lambda args: ValveNode(dry_run=args.dry_run))


if __name__ == "__main__":
    sys.exit(main())
