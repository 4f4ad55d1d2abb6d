"""`rowsight doctor`: whether a machine is fit to work, how fast, and what to mend."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from rowsight.config_file import job_of
from rowsight.errors import RowsightError
from rowsight.findings import Finding
from rowsight.recordings.bonirob import open_recording
from rowsight.recordings.photos import open_photos_or_bag
from rowsight.streams import Graph
from rowsight.workflows.doctor.orchard import OrchardDoctor
from rowsight.workflows.doctor.trays import TrayDoctor
from rowsight.workflows.doctor.weeding import WeedingDoctor

_DOCTORS = {"weeding": WeedingDoctor, "trays": TrayDoctor, "orchard": OrchardDoctor}


def live_graph(seconds: float) -> Graph:
    """The `rowsight_ros` package provides it, so that this one needs no ROS."""
    for provider in entry_points(group="rowsight.recordings", name="live"):
        return provider.load()(seconds)
    raise RowsightError("--live needs the ROS 2 workspace: run it through scripts/ros/run.sh")


def examine(path: Path, source: Graph | Path | None, seconds: float) -> dict[str, Any]:
    """`source` is the live graph, or where a recording is."""
    doctor: Any = WeedingDoctor()
    findings = []
    try:
        doctor = _DOCTORS[job := job_of(path)]()
        opened = open_recording if job == "weeding" else open_photos_or_bag
        graph: Any = opened(source) if isinstance(source, Path) else source
        for finding in doctor.examine(path, graph, seconds):
            findings.append(finding)
    except RowsightError as error:
        findings.append(Finding("FAIL", doctor.subject, str(error), "mend that, and look again"))
    return {
        "findings": [finding._asdict() for finding in findings],
        "faults": sum(finding.level == "FAIL" for finding in findings),
        "top_speed_m_s": getattr(doctor, "top_speed_m_s", None),
    }
