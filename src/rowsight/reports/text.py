"""Results as text for the terminal."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any


def percent(share: float | None, decimals: int = 1) -> str:
    return "n/a" if share is None else f"{100 * share:.{decimals}f} %"


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{n} {name.replace('_', ' ')}" for name, n in counts.items() if n) or "none"


def columns(cells: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def latency_text(latency: dict[str, Any]) -> str:
    return f"median {latency['median']:.1f} ms, p99 {latency['p99']:.1f} ms, {latency['measured']}"


def scores_table(scores: dict[str, Any]) -> str:
    def row(name: str, *values: float | None) -> str:
        return f"{name:<6}" + "".join(f"{'-' if v is None else f'{v:.3f}':>11}" for v in values)

    lines = [f"{'':<6}{'IoU':>11}{'precision':>11}{'recall':>11}"]
    lines += [row(name, *values.values()) for name, values in scores["classes"].items()]
    lines.append(row("mIoU", scores["miou"]))
    called = percent(scores["crop_called_weed"])
    return "\n".join([*lines, f"{scores['frames']} frames; crop pixels called weed: {called}"])


def run_facts(summary: dict[str, Any]) -> dict[str, str]:
    """The headline of a run, for the terminal and the report alike."""
    facts = {
        "Frames": f"{summary['frames']} read, {summary['mapped']} mapped; "
        f"skipped: {tally(summary['skipped'])}",
        "Plants": tally(summary["plants"]),
        "Weeds": tally(summary["weeds"]),
        "Herbicide saved": f"{percent(summary['herbicide_saved'])} against a blanket spray, "
        f"with {summary['pulses']} pulses over {summary['distance_m']:.2f} m",
    }
    if summary["strikes"]:
        facts["Point tool"] = f"{summary['strikes']} strikes"
    if latency := summary["latency_ms"]:
        facts["Latency"] = latency_text(latency)
    if (bridge := summary.get("bridge")) and bridge["edges"]:
        facts["Valve bridge"] = (
            f"{bridge['edges']} edges sent late by: median {bridge['edge_late_ms_median']:.2f} ms, "
            f"p99 {bridge['edge_late_ms_p99']:.2f} ms, most {bridge['edge_late_ms_max']:.2f} ms"
        )
    if truth := summary.get("simulated"):
        facts["Simulated truth"] = (
            f"{truth['weeds_hit']} of {truth['weeds']} weeds hit, "
            f"{truth['crops_wetted']} of {truth['crops']} crops wetted; "
            f"{truth['weeds_reachable_hit']} of the {truth['weeds_reachable']} weeds in reach hit"
        )
        facts["Simulated areas"] = (
            f"{percent(summary['weed_area_reachable'])} of weed in reach, "
            f"{percent(summary['weed_area_hit'])} of that hit; "
            f"{percent(summary['crop_area_hit'], 2)} of crop hit; "
            f"{percent(summary['ground_sprayed'])} of the ground sprayed"
        )
        if edges := truth["edge_error_mm"]:
            facts["Simulated edges"] = (
                f"{truth['edges']} spray edges, within {edges['p99']:.1f} mm at p99"
            )
    return facts


def run_summary(
    summary: dict[str, Any], out: Path, facts: Callable[[Any], dict[str, str]] = run_facts
) -> str:
    rows = [*facts(summary).items(), *(("Warning", text) for text in summary["warnings"])]
    return "\n".join(
        f"{name:<17} {text}" for name, text in [*rows, ("Report", out / "report.html")]
    )


def comparison_table(summary: dict[str, Any], out: Path) -> str:
    cells = [["", *(f"{age}: {summary[age]['model']}" for age in ("old", "new"))]]
    cells += [[name, *texts] for name, texts in summary["headline"].items()]
    verdict = (
        f"Of {len(summary['images'])} images in the '{summary['split']}' split, the new model does "
        f"better on {summary['better']} and worse on {summary['worse']}"
    )
    warnings = (f"Warning: {text}" for text in summary["warnings"])
    return "\n".join([columns(cells), verdict, *warnings, f"Report: {out / 'report.html'}"])


def calibration_summary(keys: dict[str, Any], config: Path) -> str:
    lines = [f"{key:<29} {value}" for key, value in keys.items()]
    return "\n".join([*lines, f"Written to {config}; its earlier state is in {config.name}.bak."])


def findings_table(findings: list[dict[str, str]]) -> str:
    width = max(len(finding["subject"]) for finding in findings)
    lines = []
    for level, subject, text, mend in (finding.values() for finding in findings):
        lines.append(f"{level:<5} {subject:<{width}}  {text}")
        if mend:
            lines.append(f"{'':<{width + 8}}to mend: {mend}")
    return "\n".join(lines)


def timings_table(result: dict[str, Any]) -> str:
    lines = [f"{result['machine']}; {result['frame']} simulated frames", ""]
    lines.append(f"{'':<20}{'model':<14}{'runtime':<22}{'median ms':>10}{'p99 ms':>9}")
    for row in result["timings"]:
        lines.append(
            f"{row['work']:<20}{row['model']:<14}{row['runtime']:<22}"
            f"{row['median_ms']:>10.2f}{row['p99_ms']:>9.2f}"
        )
    return "\n".join(lines)


def verification_table(result: dict[str, Any]) -> str:
    cells = [["", "model", "runtime", "agreement", "median ms", "p99 ms", "resident MB", "GPU MB"]]
    for row in result["models"]:
        figures = ["-"] * 6
        if "runtime" in row:
            figures = [row["runtime"], percent(row["agreement"], 2)]
            figures += [f"{row[key]:.1f}" for key in ("median_ms", "p99_ms")]
            figures += ["-" if row[k] is None else str(row[k]) for k in ("resident_mb", "gpu_mb")]
        cells.append(["FAIL" if row["fault"] else "ok", row["model"], *figures])
    faults = dict.fromkeys(row["fault"] for row in result["models"] if row["fault"])
    return "\n".join([f"{result['machine']}; simulated frames", "", columns(cells), *faults])
