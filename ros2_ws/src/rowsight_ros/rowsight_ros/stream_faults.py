"""What is wrong with the weeding node's inputs, in words."""

import time
from collections.abc import Mapping

from rowsight.motion import SECOND
from rowsight.weeding.intake import Intake
from rowsight.weeding.interlock import Interlock
from rowsight_ros.subscriptions import MatchingSubscription

_MEMORY_S = 3  # a passing fault is listed for this long


class StreamFaults:
    def __init__(
        self,
        intake: Intake,
        interlock: Interlock,
        subscriptions: Mapping[str, MatchingSubscription],
    ) -> None:
        self._intake, self._subscriptions = intake, subscriptions
        camera = dict.fromkeys(("rgb", "nir"), interlock.camera)
        self._watchdogs = camera | {"odometry": interlock.odometry, "gnss": interlock.gnss}
        self._passing: dict[str, tuple[float, str]] = {}
        self._unpaired = 0

    def note(self, key: str, fault: str) -> None:
        self._passing[key] = time.monotonic(), fault

    def current(self) -> list[str]:
        intake, now, faults = self._intake, time.monotonic(), []
        if intake.unpaired > self._unpaired:
            self._unpaired = intake.unpaired
            self.note("unpaired", intake.unpaired_fault)
        for role, wanted in intake.inputs.items():
            subscription, watchdog = self._subscriptions[role], self._watchdogs.get(role)
            if watchdog:
                silent = now - subscription.heard_at > watchdog.timeout_ns / SECOND
            else:  # one message is enough
                silent = wanted.required and not intake.received[role]
            if silent:
                faults.append(subscription.fault or f"{wanted.topic}: no messages")
        passing = [text for at, text in list(self._passing.values()) if now - at < _MEMORY_S]
        return [*faults, *intake.faults.values(), *passing]
