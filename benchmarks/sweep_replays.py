"""`rowsight replay` of uncompressed bags, beside the bare pipeline on the same messages."""

import itertools
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import scenes
from processes import rowsight

from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.intake import Frame
from rowsight.orchard.perception import OrchardPerception
from rowsight.orchard.tracker import Tracker
from rowsight.simulation.orchard.drive import RowDrive, SimulatedCamera
from rowsight.streams import Received
from rowsight.trays.config import TrayConfig
from rowsight.trays.perception import TrayPerception
from rowsight.weeding.config import WeedingConfig
from rowsight.workflows.benchmark import pipeline_times
from rowsight.workflows.jobs import inputs_of, load_config

_USUAL = "a usual field"
_WEEDERS = (
    *((scenes.VGA, "bare soil", 18, frames) for frames in (1000, 10_000)),
    (scenes.USUAL, _USUAL, 18, 500),
    (scenes.LARGE, _USUAL, 18, 80),
    (scenes.USUAL, "full canopy", 18, 300),
    *((scenes.USUAL, "a weed carpet", nozzles, 300) for nozzles in (1, 48)),
)
_MOST_BARE_FRAMES = 300


def table(scratch: Path) -> Iterator[list[str]]:
    yield ["bag", "frames", "one frame", "all", "frames/s", "bare pipeline", "share"]
    for size, cover, nozzles, frames in _WEEDERS:
        path = scenes.weeder(scratch, size, nozzles)
        config, robot = WeedingConfig.load(path), scenes.robot(path, cover, frames)
        times = list(
            itertools.islice(
                pipeline_times(config, config.load_segmenter(), robot), _MOST_BARE_FRAMES
            )
        )
        name = f"{size[0]}x{size[1]}, {cover}, boom of {nozzles}"
        one = scenes.robot(path, cover, 1).read(inputs := inputs_of(config))
        yield _row(
            scratch, name, path, frames, one, robot.read(inputs), 1000 * len(times) / sum(times)
        )
    yield from _trays(scratch)
    yield from _orchard(scratch)


def _trays(scratch: Path) -> Iterator[list[str]]:
    config = TrayConfig.load("transplanter")
    perception = TrayPerception(config, config.load_grader())
    photos = [scenes.tray(scenes.USUAL, day) for day in (14, 20, 26)]
    sent = list(scenes.still_frames(itertools.islice(itertools.cycle(photos), 300)))

    def work(received: Received) -> None:
        grading = perception.observe(received.message, 1, 0).grading
        assert grading
        config.hands.plan(grading.pick)

    rate = _rate(work, sent[:100])
    for count in (30, 300):
        yield _row(scratch, "trays, 1296x966", "transplanter", count, sent[:1], sent[:count], rate)


def _orchard(scratch: Path) -> Iterator[list[str]]:
    config = OrchardConfig.load("orchard")
    perception, tracker = (
        OrchardPerception(config.camera, config.load_detector()),
        Tracker(config.counting),
    )
    camera = SimulatedCamera(RowDrive(trees=24, route="straight", rate_hz=15, seed=scenes.SEED))
    sent = list(itertools.islice(camera.read({"rgb": inputs_of(config)["rgb"]}), 500))
    sent = [received for received in sent if received.role == "rgb"]
    rate = _rate(lambda one: tracker.step(perception.observe(Frame(one.message)).observation), sent)
    for count in (len(sent) // 10, len(sent)):
        yield _row(scratch, "orchard, 1280x704", "orchard", count, sent[:1], sent[:count], rate)


def _rate(work: Callable[[Received], object], sent: list[Received]) -> float:
    work(sent[0])
    started = time.perf_counter()
    for received in sent[1:]:
        work(received)
    return (len(sent) - 1) / (time.perf_counter() - started)


def _row(
    scratch: Path,
    name: str,
    config: Path | str,
    frames: int,
    first: Iterable[Received],
    whole: Iterable[Received],
    bare_rate: float,
) -> list[str]:
    """The rate leaves out the start-up, which is what a bag of one frame takes."""
    costs = []
    for sent in (first, whole):
        bag = scenes.write_uncompressed(scratch / "bag", inputs_of(load_config(config)), sent)
        costs.append(rowsight("replay", bag, "--config", config, "--out", scratch / "out"))
        shutil.rmtree(bag)
    shutil.rmtree(scratch / "out")
    rate = (frames - 1) / (costs[1].seconds - costs[0].seconds)
    figures = f"{rate:.1f}", f"{bare_rate:.1f}", f"{100 * rate / bare_rate:.0f} %"
    return [name, f"{frames:,}", f"{costs[0].seconds:.1f} s", str(costs[1]), *figures]
