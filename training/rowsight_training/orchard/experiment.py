"""`rowsight experiment orchard`: real against generated against mixed training data."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rowsight.errors import RowsightError
from rowsight.files import atomic, write_json
from rowsight.orchard.detector import Detector
from rowsight.orchard.scores import spread
from rowsight.recordings.boxes.box_set import BoxSet
from rowsight.recordings.boxes.folders import read_box_set
from rowsight.reports.box_text import spread_cells
from rowsight.reports.pages import write_page
from rowsight.workflows.evaluate.orchard import BoxExam
from rowsight_training.loop import checkpoint_of
from rowsight_training.orchard.train import Recipe, train

FORMAT_VERSION = 1

_USUAL_STEPS = 1500
_VALIDATION = 0.2


@dataclass(frozen=True)
class Plan:
    """The options of the command, whose help describes them."""

    real: Path
    generated: Path
    out: Path
    runs: int
    preset: str | None
    steps: int | None


def run(plan: Plan) -> dict[str, Any]:
    """Models that are already in `out`, from the same data and settings, are not trained again."""
    real, generated = read_box_set(plan.real), read_box_set(plan.generated)
    _check(plan, real, generated)
    exam, preset = BoxExam(plan.real, "test"), plan.preset or "fast"
    steps = plan.steps or (None if preset == "paper" else _USUAL_STEPS)
    arms = {
        "real": [(plan.real, real)],
        "generated": [(plan.generated, generated)],
        "mixed": [(plan.real, real), (plan.generated, generated)],
    }
    scores: dict[str, list[dict[str, Any]]] = {arm: [] for arm in arms}
    for seed in range(plan.runs):
        for arm, parts in arms.items():
            (data, *also), sets = zip(*parts, strict=True)
            model = plan.out / "models" / f"{arm}-{seed}-{_digest(sets, preset, steps)}.onnx"
            if not model.exists():
                resume = checkpoint_of(model).exists()
                train(Recipe(data, model, _VALIDATION, also, preset, steps, seed, resume))
            scores[arm].append(exam.take(Detector.load(model)).scores)

    table = {arm: spread(runs) for arm, runs in scores.items()}
    table["real - generated"] = {
        key: {"mean": figure["mean"] - table["generated"][key]["mean"], "deviation": None}
        for key, figure in table["real"].items()
    }
    first = scores["real"][0]
    summary = {"format_version": FORMAT_VERSION, "source": plan.out.resolve().name}
    summary |= {"model": preset, "runtime": first["runtime"], "steps": steps}
    summary |= {"table": table, "runs": scores}
    facts = {
        "Real": f"{plan.real.resolve().name}, tested on {first['images']} images",
        "Generated": "; ".join(filter(None, [plan.generated.resolve().name, generated.origin])),
        "Runs": f"{plan.runs} each, of " + (f"{steps} steps" if steps else "50 epochs"),
    }
    write_json(plan.out / "summary.json", summary)
    with atomic(plan.out / "report.html") as page:
        write_page(page, "experiment.html", summary=summary, facts=facts, table=spread_cells(table))
    return summary


def _check(plan: Plan, real: BoxSet, generated: BoxSet) -> None:
    if "test" not in real.splits:
        raise RowsightError(f"{plan.real}: has no test split to compare on")
    if set(generated.classes) - set(real.classes):
        raise RowsightError(f"{plan.generated}: has classes that {plan.real} has not")
    tested = {image.digest() for image in real.splits["test"]}
    for split, images in generated.splits.items():
        if split != "test" and (leak := next((i for i in images if i.digest() in tested), None)):
            raise RowsightError(f"{leak.rgb}: is also a test image of {plan.real}")


def _digest(sets: tuple[BoxSet, ...], *settings: object) -> str:
    images = [(n, i) for each in sets for n, part in each.splits.items() for i in part]
    content = [(split, i.digest(), i.xyxy.tobytes(), i.classes) for split, i in images]
    return hashlib.sha256(repr((content, settings)).encode()).hexdigest()[:8]
