"""Keeping the demo and tests on this machine, and away from any real robot's nodes."""

import os
import random

from rowsight import shipped
from rowsight.errors import RowsightError

_DOMAINS = range(40, 100)
_NETWORK_SETTINGS = (
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_ENVIRONMENT_FILE",
)


def transport(profile: str) -> dict[str, str]:
    """The environment variables that choose one of the profiles in config/dds."""
    path = shipped.CONFIGS / f"dds/{profile}.xml"
    if not path.is_file():  # Fast DDS would only log this, and then multicast
        raise FileNotFoundError(path)
    return {
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(path),
        "FASTDDS_DEFAULT_PROFILES_FILE": str(path),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # else ROS adds multicast to its peers
    }


def isolate(profile: str = "shared_memory", domain: str = "") -> None:
    """Before `rclpy.init`: keep this process and its children local, on a new domain."""
    own = str(int(os.environ.get("ROS_DOMAIN_ID") or 0))
    domain = domain or random.SystemRandom().choice([str(n) for n in _DOMAINS if str(n) != own])
    if str(int(domain)) == own:
        raise RowsightError(f"domain {own} is this shell's, where a real machine may listen")
    for name in _NETWORK_SETTINGS:
        os.environ.pop(name, None)
    os.environ.update(
        transport(profile), RMW_IMPLEMENTATION="rmw_fastrtps_cpp", ROS_DOMAIN_ID=domain
    )
