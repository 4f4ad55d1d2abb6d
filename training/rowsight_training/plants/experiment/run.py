"""Running an experiment, and gathering its tables."""

import statistics
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from rowsight.errors import RowsightError
from rowsight.files import atomic, write_json
from rowsight.inference.model_file import GeneratorMetadata, ModelFile
from rowsight.recordings.labels import LabelMap
from rowsight.reports.pages import write_page
from rowsight.reports.plant_tables import experiment_facts, experiment_grids
from rowsight.weeding.segmenter import Segmenter
from rowsight.workflows.benchmark import machine, mask_times
from rowsight_training.plants.evaluate import compare
from rowsight_training.plants.experiment.bench import Bench
from rowsight_training.plants.experiment.plan import Plan, Table, Trial
from rowsight_training.plants.experiment.schedule import missing_steps, work_off
from rowsight_training.plants.experiment.scores import over_seeds, paired
from rowsight_training.plants.generator import Generator

FORMAT_VERSION = 1

_TIMED_CALLS = 15

Rows = list[tuple[str, list[Trial]]]


@dataclass(frozen=True)
class Order:
    """The options of the command, whose help describes them."""

    data: Path
    config: str
    out: Path
    jobs: int = 1
    label_map: LabelMap | None = None


def run(order: Order) -> dict[str, Any]:
    plan = Plan.load(order.config)
    bench = Bench.of(plan, order.data, order.out, order.label_map)
    tables = [(t, list(plan.rows(t, len(bench.training), bench.bands))) for t in plan.tables]
    trials = [trial for _, rows in tables for _, runs in rows for trial in runs]
    _check(bench, trials)
    measured = [t for table, rows in tables if table.measures for t in _generators(rows)]
    work_off(missing_steps(bench, [t for t in trials if not t.minutes], measured), order.jobs)
    work_off(missing_steps(bench, [t for t in trials if t.minutes]), 1)

    summary = {
        "format_version": FORMAT_VERSION,
        "source": order.data.resolve().name,
        "test_frames": len(bench.test),
        "trained_on": sorted({bench.result(trial)["trained_on"] for trial in trials}),
        "timed_on": machine(),
        "plan": plan.model_dump(mode="json", exclude={"tables"}),
        "tables": [_table(bench, table, rows) for table, rows in tables],
    }
    write_json(order.out / "summary.json", summary)
    content = {"facts": experiment_facts(summary), "grids": experiment_grids(summary)}
    with atomic(order.out / "report.html") as page:
        write_page(page, "plant_experiment.html", summary=summary, **content)
    return summary


def _check(bench: Bench, trials: list[Trial]) -> None:
    if (most := max(trial.frames for trial in trials)) > len(bench.training):
        raise RowsightError(f"{bench.data}: has {len(bench.training)} training frames, not {most}")
    for bands in {trial.bands for trial in trials}:
        if not bands or not set(bands) <= set(bench.bands):
            raise RowsightError(f"{bench.data}: has only the bands {', '.join(bench.bands)}")


def _generators(rows: Rows) -> list[Trial]:
    """The first seed's, for each number of frames."""
    return list({t.frames: t._replace(training_set="mixed") for _, (t, *_) in rows}.values())


def _table(bench: Bench, table: Table, rows: Rows) -> dict[str, Any]:
    found, baselines = [], dict[tuple, np.ndarray]()
    for recipe, trials in rows:
        first, results = trials[0], [bench.result(trial) for trial in trials]
        row = {"network": first.network, "frames": first.frames, "bands": first.bands}
        test = np.array([result["test"] for result in results])
        baseline = baselines.setdefault(tuple(row.values()), test)
        row |= {"recipe": recipe, "runtime": results[0]["runtime"]}
        row |= {split: over_seeds([r[split] for r in results]) for split in ("validation", "test")}
        if table.per_image and baseline is not test:
            row["per_image"] = paired(test, baseline)
        if table.minutes:
            row |= _speed(bench, first)
        found.append(row)
    described = {"title": table.title, "minutes": table.minutes, "baseline": table.recipes[0]}
    return described | {"rows": found, "measures": _measures(bench, rows) if table.measures else {}}


def _speed(bench: Bench, trial: Trial) -> dict[str, Any]:
    segmenter = Segmenter.load(bench.model_of(trial))
    times = mask_times(segmenter, [frame.read(trial.bands) for frame in bench.test[:_TIMED_CALLS]])
    return {"runtime": segmenter.runtime, "ms": statistics.median(islice(times, _TIMED_CALLS))}


def _measures(bench: Bench, rows: Rows) -> dict[str, Any]:
    files = {f"SPADE-{trial.frames}": bench.generator_of(trial) for trial in _generators(rows)}
    loaded = {n: Generator.of(ModelFile.load(path, GeneratorMetadata)) for n, path in files.items()}
    return compare(loaded, bench.test)
