"""`rowsight doctor`: whether a machine is fit to work, how fast, and what to mend."""

from pathlib import Path
from typing import Any

from rowsight.config_file import job_of
from rowsight.errors import RowsightError
from rowsight.findings import Finding, verdict
from rowsight.recordings.bonirob import open_recording
from rowsight.recordings.photos import open_photos_or_bag
from rowsight.streams import Graph
from rowsight.workflows.doctor.orchard import OrchardDoctor
from rowsight.workflows.doctor.trays import TrayDoctor
from rowsight.workflows.doctor.weeding import WeedingDoctor

_DOCTORS = {"weeding": WeedingDoctor, "trays": TrayDoctor, "orchard": OrchardDoctor}


def examine(path: Path, source: Graph | Path | None, seconds: float) -> dict[str, Any]:
    """`source` is the live graph, or where a recording is."""
    doctor: Any = WeedingDoctor()
    findings = []
    try:
        doctor = _DOCTORS[job := job_of(path)]()
        opened = open_recording if job == "weeding" else open_photos_or_bag
        doctor.subject, first = "recording", doctor.subject
        graph: Any = opened(source) if isinstance(source, Path) else source
        doctor.subject = first
        for finding in doctor.examine(path, graph, seconds):
            findings.append(finding)
    except RowsightError as error:
        findings.append(Finding("FAIL", doctor.subject, str(error), "mend that, and look again"))
    return verdict(findings) | {"top_speed_m_s": getattr(doctor, "top_speed_m_s", None)}
