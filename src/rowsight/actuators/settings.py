"""The `valves` and `modbus` sections of a machine's config."""

from ipaddress import IPv4Address

from pydantic import Field, IPvAnyAddress

from rowsight.settings import Section

LOOPBACK = IPv4Address("127.0.0.1")


class ValveSettings(Section):
    interface: str = Field("socketcan", description="A python-can interface.")
    channel: str = Field(min_length=1, description="Its channel, such as `can0`.")
    bitrate: int = Field(
        500_000, ge=125_000, le=1_000_000, description="For adapters that set their own."
    )
    dry_run: bool = Field(False, description="Drive a simulated valve controller instead.")


class ModbusSettings(Section):
    host: IPvAnyAddress = Field(LOOPBACK, description="The address that the bridge serves on.")
    port: int = Field(5020, ge=1, le=65_535, description="Modbus's own 502 needs privileges.")
    dry_run_port: int = Field(5021, ge=1, le=65_535, description="Served on loopback in a dry run.")
