"""Results on trays as text, for the terminal and the report alike."""

from collections import Counter
from typing import Any

from rowsight.reports.text import latency_text, percent, tally

_MARKS = {"healthy": "o", "weak": "w", "empty": ".", "unknown": "?"}
_SCORE_NAMES = {
    "accuracy": "Pick or skip right",
    "accuracy_at_edge": "  at the tray's edge",
    "accuracy_inside": "  inside",
    "always_pick": "  by always picking",
    "false_picks": "False picks",
    "false_skips": "False skips",
    "unknown": "Unknown",
    "refused_trays": "Refused trays",
    "empty_or_not": "Empty or not right",
    "empty_found": "Empty cells found",
    "weak_found": "Weak cells skipped",
    "weak_called_weak": "  and called weak",
    "calibration_error": "Calibration error",
}


def score_rows(scores: dict[str, Any]) -> dict[str, str]:
    return {
        name: str(value) if isinstance(value := scores[key], int) else percent(value, 2)
        for key, name in _SCORE_NAMES.items()
    }


def cell_scores_table(scores: dict[str, Any]) -> str:
    rows = [f"{name:<22}{text:>9}" for name, text in score_rows(scores).items() if text != "n/a"]
    return "\n".join([*rows, f"{scores['trays']} trays, {scores['cells']} labelled cells"])


def run_facts(summary: dict[str, Any]) -> dict[str, str]:
    facts = {
        "Frames": f"{summary['frames']} read; skipped: {tally(summary['skipped'])}",
        "Trays": f"{summary['trays']}; refused: {tally(summary['refused'])}",
        "Cells": tally(summary["cells"]),
        "Hands": f"{summary['picks']} picks in {summary['strokes']} strokes",
    }
    if latency := summary["latency_ms"]:
        facts["Latency"] = latency_text(latency)
    if truth := summary.get("simulated"):
        facts["Simulated truth"] = f"leaves cover {percent(truth['canopy'], 0)} of the trays"
        for model, scores in truth["models"].items():
            facts[model] = (
                f"{percent(scores['accuracy'])} right: {scores['false_picks']} false picks, "
                f"{scores['false_skips']} false skips"
            )
    return facts


def cells_table(entry: dict[str, Any]) -> str:
    counts = Counter(name for row in entry["cells"] for name in row)
    key = ", ".join(f"{counts[name]} {name} ({mark})" for name, mark in _MARKS.items())
    rows = ("  " + " ".join(_MARKS[name] for name in row) for row in entry["cells"])
    return "\n".join([f"{entry['image']}: {key}", *rows])
