"""The `valves` section of a machine's config."""

from pydantic import Field

from rowsight.settings import Section


class ValveSettings(Section):
    interface: str = Field("socketcan", description="A python-can interface.")
    channel: str = Field(min_length=1, description="Its channel, such as `can0`.")
    bitrate: int = Field(
        500_000, ge=125_000, le=1_000_000, description="For adapters that set their own."
    )
    dry_run: bool = Field(False, description="Drive a simulated valve controller instead.")
