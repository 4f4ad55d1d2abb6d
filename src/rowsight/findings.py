"""What `doctor` and `check` report."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str
    mend: str = ""


def verdict(findings: Iterable[Finding]) -> dict[str, Any]:
    listed = [finding._asdict() for finding in findings]
    return {"findings": listed, "faults": sum(entry["level"] == "FAIL" for entry in listed)}
