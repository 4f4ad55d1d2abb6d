"""Getting hold of a machine's valves, real or simulated."""

import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import can

from rowsight.actuators.can_link import CanLink, open_bus
from rowsight.actuators.valve_driver import ValveDriver
from rowsight.errors import RowsightError
from rowsight.motion import MILLISECOND, SECOND
from rowsight.simulation.valve_controller import SimulatedValveController
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.schedule import Pulse

_ANSWER_S = 1
_SWITCH_INTERVAL_S = 0.0002  # the longest that the timing thread waits for the interpreter


def is_dry_run(config: WeedingConfig, *, asked: bool) -> bool:
    return asked or bool(config.valves and config.valves.dry_run)


@contextmanager
def open_valves(
    config: WeedingConfig, *, dry_run: bool, sim_time: bool = False
) -> Iterator[ValveDriver]:
    """Every valve is closed afterwards."""
    nozzles = len(config.boom.nozzles_y_mm)
    with ExitStack() as stack:
        if is_dry_run(config, asked=dry_run):
            channel = uuid.uuid4().hex
            bus, other_end = (
                stack.enter_context(can.Bus(channel, "virtual", ignore_config=True)) for _ in "ab"
            )
            stack.enter_context(closing(SimulatedValveController(other_end, nozzles)))
        elif not config.valves:
            raise RowsightError("the config has no valves section; add one, or ask for a dry run")
        elif sim_time or config.calibration.simulated:
            cause = "use_sim_time" if sim_time else "calibration.simulated"
            raise RowsightError(f"{cause} is set, so no real valve may open; ask for a dry run")
        else:
            bus = stack.enter_context(open_bus(config.valves))
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        link = stack.enter_context(closing(CanLink(bus, nozzles)))
        yield stack.enter_context(closing(ValveDriver(link)))


def wait_until_ready(driver: ValveDriver) -> None:
    deadline = time.monotonic() + _ANSWER_S
    while fault := driver.link.fault:
        if time.monotonic() > deadline:
            raise RowsightError(fault)
        time.sleep(0.01)


def pulse(config: WeedingConfig, nozzle: int, milliseconds: float, *, dry_run: bool) -> None:
    """Open one valve for a moment."""
    if nozzle >= (count := len(config.boom.nozzles_y_mm)):
        raise RowsightError(f"there is no nozzle {nozzle}: the config has 0 to {count - 1}")
    with open_valves(config, dry_run=dry_run) as driver:
        wait_until_ready(driver)
        open_ns = time.monotonic_ns() + 10 * MILLISECOND
        close_ns = open_ns + round(milliseconds * MILLISECOND)
        driver.follow([Pulse(nozzle, open_ns, close_ns)])
        while (left_ns := close_ns - time.monotonic_ns()) > 0:
            time.sleep(min(left_ns / SECOND, 0.01))
            if fault := driver.link.fault:
                raise RowsightError(fault)
