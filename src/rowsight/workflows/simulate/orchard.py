"""`rowsight simulate orchard`: a drive along a simulated row, scored against its truth."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rowsight.orchard.config import OrchardConfig
from rowsight.recordings.bags import recording_to
from rowsight.reports.orchard import record_orchard
from rowsight.simulation.orchard.drive import RowDrive, SimulatedCamera
from rowsight.simulation.orchard.tally import CountTally
from rowsight.workflows.replay.orchard import play


def simulate_orchard(
    config: OrchardConfig, drive: RowDrive, out: Path, *, bag: bool = False
) -> dict[str, Any]:
    """The simulated camera has its own lens, whatever the config's is. Returns the summary."""
    rgb = config.camera.rgb.model_copy(update={"calibration": None})
    config = config.model_copy(update={"camera": config.camera.model_copy(update={"rgb": rgb})})
    detector, camera, tally = config.load_detector(), SimulatedCamera(drive), CountTally()
    with ExitStack() as stack:
        record = stack.enter_context(record_orchard(out, detector.classes))
        source = stack.enter_context(recording_to(out / "row", camera)) if bag else camera
        facts = play(
            source, config, detector, record, lambda *both: tally.add(camera.view.shown, *both)
        )
        return record.finish(facts | {"simulated": tally.scores()})
