"""Trays and answers as ROS 2 messages, and requests from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rowsight import messages
from rowsight.trays.controller import TrayController
from rowsight.trays.hands import Cell
from rowsight.trays.tray import Tray

PLAN_TYPE, STATUS_TYPE = "rowsight_msgs/msg/TrayPlan", "rowsight_msgs/msg/TrayStatus"
NO_CELL = -1


def _numbers(cells: Sequence[Cell | None], tray: Tray) -> list[int]:
    return [cell[0] * len(tray.grades[0]) + cell[1] if cell else NO_CELL for cell in cells]


def plan(tray: Tray, stamp_ns: int) -> Any:
    strokes = [
        stroke._asdict() | {"cells": _numbers(stroke.cells, tray)} for stroke in tray.strokes
    ]
    return messages.build(
        PLAN_TYPE,
        header=messages.header(stamp_ns, ""),
        tray_id=tray.tray_id,
        photo=tray.photo,
        state=tray.state,
        cause=tray.cause,
        text=tray.text,
        columns=len(tray.grades[0]) if tray.grades else 0,
        grades=np.ravel(tray.grades),
        strokes=strokes,
        refill=_numbers(tray.refill, tray),
        unconfirmed=_numbers(tray.unconfirmed, tray),
    )


def status(controller: TrayController, stamp_ns: int, *, simulated: bool) -> Any:
    refused, queue = controller.refused, controller.queue
    to_refill = next((tray for tray in reversed(queue) if tray.state == "ready"), None)
    return messages.build(
        STATUS_TYPE,
        header=messages.header(stamp_ns, ""),
        simulated=simulated,
        armed=controller.armed,
        hold=controller.hold,
        alarms=int(controller.alarms),
        refused_tray_id=refused.tray_id if refused else 0,
        cause=refused.cause if refused else "",
        queue=[tray.tray_id for tray in queue],
        refill_tray_id=to_refill.tray_id if to_refill else 0,
        refill=_numbers(to_refill.refill, to_refill) if to_refill else [],
    )
