"""`rowsight simulate trays`: simulated trays through the pipeline, scored against their truth."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from rowsight.errors import RowsightError
from rowsight.files import atomic
from rowsight.recordings.bags import recording_to
from rowsight.recordings.images import write_image
from rowsight.reports.trays import record_trays
from rowsight.simulation.trays.belt import Batch, Belt
from rowsight.trays.config import TrayConfig
from rowsight.trays.grades import HEALTHY, names_of
from rowsight.trays.perception import Sighting
from rowsight.trays.scores import CellScores
from rowsight.workflows.replay.trays import TrayPlayer

RIVALS = ("seedling-cyclegan", "green")


def simulate_trays(
    config: TrayConfig,
    batch: Batch,
    out: Path,
    rivals: Sequence[str] = RIVALS,
    *,
    bag: bool = False,
    photos: bool = False,
) -> dict[str, Any]:
    """The rivals grade the same photos on the same grids. Returns the summary."""
    others = {model: config.load_grader(model) for model in rivals if model != config.model}
    scores = {model: CellScores() for model in (config.model, *others)}
    canopy: list[float] = []
    if photos and (out / "photos").exists():
        raise RowsightError(f"{out / 'photos'}: in the way; move it, or use another --out")
    with ExitStack() as stack:
        record = stack.enter_context(record_trays(out, config.records_folder))
        folder = stack.enter_context(atomic(out / "photos")) if photos else None
        belt = Belt(config, batch)
        source = stack.enter_context(recording_to(out / "belt", belt)) if bag else belt

        def on_photo(sighting: Sighting) -> None:
            truth, own = belt.photo, sighting.grading
            for model, score in scores.items():
                if own is None:
                    score.add_refused(truth.grades)
                    continue
                grading = others[model].decide(truth.rgb, own.grid) if model in others else own
                score.add(truth.grades, grading.grades, grading.confidence)
            wrong: Any = np.argwhere(own.pick != (truth.grades == HEALTHY)).tolist() if own else []
            record.add_photo(sighting, f"(day {belt.day:.0f})", wrong)
            canopy.append(truth.canopy)
            if folder:
                write_image(path := folder / f"tray_{len(canopy):05}.jpg", truth.rgb)
                lines = (",".join(row) + "\n" for row in names_of(truth.grades))
                path.with_suffix(".csv").write_text("".join(lines), encoding="utf-8")

        facts = TrayPlayer(config, on_photo, record).play(source)
        models = {Path(model).stem: score.scores() for model, score in scores.items()}
        return record.finish(
            facts | {"simulated": {"canopy": round(np.mean(canopy), 3), "models": models}}
        )
