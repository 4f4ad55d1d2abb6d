"""Keeping the books behind the tools: which ground was treated, and how much."""

import math
from collections.abc import Iterable

import numpy as np

from rowsight.motion import PoseHistory, as_xy
from rowsight.weeding.boom import Boom
from rowsight.weeding.doses import DoseMemory
from rowsight.weeding.ground_map import Dose, GroundMap
from rowsight.weeding.schedule import Pulse, State


class Treatment:
    """`worked_m` is the distance worked over seen ground; `sprayed_m` that of all open nozzles."""

    def __init__(self, boom: Boom) -> None:
        self._boom = boom
        self.driven_m = self.worked_m = self.sprayed_m = 0.0
        self.forget()

    def forget(self) -> None:
        self._landing: list[Pulse] = []
        self._booked_ns = 0
        self.doses = DoseMemory()

    def add(self, ended: Iterable[Pulse]) -> None:
        self._landing += ended

    def book(
        self, ground: GroundMap | None, poses: PoseHistory, opened_ns: dict[int, int], state: State
    ) -> list[np.ndarray]:
        """Mark what landed between the last two poses, and return each patch's corners."""
        boom, start, end = self._boom, poses.at(self._booked_ns), poses.latest
        self._booked_ns = end.stamp_ns if end else 0
        if not (start and end):
            return []
        self.driven_m += (step_m := math.hypot(end.x - start.x, end.y - start.y))
        if not ground:
            return []
        if state == "working" and ground.is_seen(as_xy(end.to_odom(complex(boom.nozzles.mean())))):
            self.worked_m += step_m

        patches = []
        still_open = [Pulse(nozzle, since, end.stamp_ns) for nozzle, since in opened_ns.items()]
        for nozzle, open_ns, close_ns in self._landing + still_open:
            first_ns = max(open_ns + boom.open_lag_ns, start.stamp_ns)
            last_ns = min(close_ns + boom.close_lag_ns, end.stamp_ns)
            if first_ns < last_ns and (first := poses.at(first_ns)) and (last := poses.at(last_ns)):
                patches.append(boom.patch(nozzle, first, last))
                self.doses.add(ground, patches[-1], Dose.SPRAYED)
                self.sprayed_m += math.hypot(last.x - first.x, last.y - first.y)
        self._landing = [p for p in self._landing if p.close_ns + boom.close_lag_ns > end.stamp_ns]
        return patches
