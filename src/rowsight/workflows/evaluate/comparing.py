"""`rowsight compare`: two models on the same data, in one report with the worst images first."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rowsight import parallel
from rowsight.files import atomic, write_json
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.images import encode_image
from rowsight.reports.pages import write_page
from rowsight.workflows.evaluate.exam import Exam

FORMAT_VERSION = 1
_PICTURED = 20


def compare(exam: Exam, models: Sequence[Any], out: Path) -> dict[str, Any]:
    """Of an old and a new model. Writes the report and the summary, and returns the latter."""
    old, new = results = [exam.take(model) for model in models]
    rows = sorted(
        zip(exam.images, old.mistakes, new.mistakes, strict=True), key=lambda row: -row[2].weight
    )
    old_headline, new_headline = (exam.headline(result.scores) for result in results)
    summary = {
        "format_version": FORMAT_VERSION,
        "source": exam.data.resolve().name,
        "split": exam.split,
        "old": old.scores,
        "new": new.scores,
        "headline": {name: [text, new_headline[name]] for name, text in old_headline.items()},
        "better": sum(after.weight < before.weight for _, before, after in rows),
        "worse": sum(after.weight > before.weight for _, before, after in rows),
        "warnings": _warnings(exam, old.scores, new.scores),
        "images": [
            {"image": files.rgb.name, "old": before._asdict(), "new": after._asdict()}
            for files, before, after in rows
        ],
    }
    worst = [files for files, _, _ in rows[:_PICTURED]]
    drawn = parallel.each(lambda files: exam.pictures(files, models), worst, "drawing")
    pictures = [[encode_image(picture, ".jpg") for picture in three] for three in drawn]
    with atomic(out / "report.html") as page:
        write_page(page, "comparison.html", summary=summary, facts={}, exam=exam, pictures=pictures)
    write_json(out / "summary.json", summary)
    return summary


def _warnings(exam: Exam, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    warnings = [
        f"{count} of these images trained the {age} model, which flatters it"
        for age, scores in (("old", old), ("new", new))
        for key, count in scores.items()
        if key.endswith("_trained_on") and count
    ]
    if DatasetNote.of(exam.data).model_labelled & {files.rgb.stem for files in exam.images}:
        warnings.append("some of these images are model-labelled, which flatters that model")
    for key, harm in (
        ("crop_called_weed", "calls more crop weed"),
        ("false_picks", "makes more false picks"),
    ):
        if (new.get(key) or 0) > (old.get(key) or 0):
            warnings.append(f"the new model {harm} than the old")
    return warnings
