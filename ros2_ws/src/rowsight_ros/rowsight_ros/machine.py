"""Which nodes a machine's config calls for, and its twin for a simulation."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from rowsight.config_file import MachineConfig
from rowsight.files import write_json
from rowsight.trays.config import TrayConfig
from rowsight.weeding.config import WeedingConfig
from rowsight.workflows.jobs import load_config


class Nodes(NamedTuple):
    """Each is the name of both a node and its executable."""

    perception: str
    bridge: str | None = None


def nodes_of(config: MachineConfig) -> Nodes:
    if isinstance(config, WeedingConfig):
        return Nodes("weeding", "valves" if config.valves else None)
    return Nodes("trays", "modbus") if isinstance(config, TrayConfig) else Nodes("orchard")


def simulation_config(name: str, out: Path) -> Path:
    """A copy in a new folder, where it also keeps its records, away from the real machine's."""
    own = Path(name).expanduser()
    config = load_config(own.absolute() if own.is_file() else name)
    (out := out.expanduser().resolve()).mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=out))
    content = config.model_dump(mode="json", exclude_unset=True)
    if isinstance(config, WeedingConfig):
        content["output"] = content.get("output", {}) | {"events_folder": ".", "maps_folder": "."}
    elif isinstance(config, TrayConfig):
        content["records_folder"] = "."
    if config.capture:
        content["capture"]["folder"] = "captures"
    write_json(path := folder / "config.yaml", content)
    return path
