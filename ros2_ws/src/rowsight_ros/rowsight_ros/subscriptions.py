"""Subscriptions that take on the type and quality of service that the publisher offers."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from rowsight.streams import Input, describe_qos
from rowsight_ros.topics import every, message_class

_DISCOVERY_PERIOD_S = 0.2
_IMAGE_DEPTH, _OTHER_DEPTH = 3, 50


class MatchingSubscription:
    """Call `refresh` now and then. `fault` says why there is no subscription.

    A reliable subscription hears no best-effort publisher, and a best-effort one loses most large
    images from a reliable publisher. Humble has no policy that picks the better by itself.
    """

    def __init__(
        self, node: Node, wanted: Input, depth: int, callback: Callable[[Any], None]
    ) -> None:
        self._node, self._wanted, self._depth, self._callback = node, wanted, depth, callback
        self._offer: tuple[str, bool, bool] | None = None
        self._subscription = None
        self.fault, self.heard_at = "", -math.inf

    @property
    def qos(self) -> str:
        """What it has taken on, in words."""
        _, reliable, latched = self._offer or (None, False, False)
        return describe_qos(reliable=reliable, latched=latched)

    def refresh(self) -> None:
        topic, types, _ = self._wanted
        everyone = self._node.get_publishers_info_by_topic(topic)
        publishers = [publisher for publisher in everyone if publisher.topic_type in types]
        if not publishers:
            found = f"is a {everyone[0].topic_type}, not a {types[0]}" if everyone else ""
            self.fault = f"{topic}: {found or 'no publisher'}"
            return
        self.fault = ""
        profiles = [publisher.qos_profile for publisher in publishers]
        offer = type_name, reliable, latched = (
            publishers[0].topic_type,
            all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles),
            all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles),
        )
        if self._offer and offer != self._offer:
            self.close()  # the next refresh subscribes, once the executor has let go of this one
        elif not self._offer:
            qos = QoSProfile(
                depth=self._depth,
                reliability=ReliabilityPolicy["RELIABLE" if reliable else "BEST_EFFORT"],
                durability=DurabilityPolicy["TRANSIENT_LOCAL" if latched else "VOLATILE"],
            )
            kind = message_class(type_name)
            self._subscription = self._node.create_subscription(kind, topic, self._hear, qos)
            self._offer = offer

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._offer = None

    def _hear(self, message: Any) -> None:
        self.heard_at = time.monotonic()
        self._callback(message)


def subscribe_to_all(
    node: Node, until: ExitStack, inputs: Mapping[str, Input], receive: Callable[[str, Any], None]
) -> dict[str, MatchingSubscription]:
    """Subscriptions by role, which follow their publishers as those come and go."""
    subscriptions = {}
    for role, wanted in inputs.items():
        depth = _IMAGE_DEPTH if role in ("rgb", "nir", "depth") else _OTHER_DEPTH
        subscriptions[role] = MatchingSubscription(node, wanted, depth, partial(receive, role))
        until.callback(subscriptions[role].close)

    def discover() -> None:
        for subscription in subscriptions.values():
            subscription.refresh()

    every(node, until, _DISCOVERY_PERIOD_S, discover)
    discover()
    return subscriptions
