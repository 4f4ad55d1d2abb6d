"""Keeps a node's frames for labelling, on a thread that the pipeline never waits for."""

from collections.abc import Callable

from rowsight.config_file import CaptureSettings
from rowsight.workflows.capture.keeper import Keeper, Pace
from rowsight.workflows.capture.shots import Shot
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.workers import NewestOnly

_BUSY_RATE_HZ = 0.1


class LiveCapture:
    """Does nothing unless the config has a `capture` section. After a `fault`, it stops."""

    def __init__(self, node: PerceptionNode) -> None:
        self._node, self.fault = node, ""
        self._settings: CaptureSettings | None = node.config.capture
        self._keeper: Keeper | None = None
        if self._settings:
            self._pace, self._slow_pace = Pace(self._settings.rate_hz), Pace(_BUSY_RATE_HZ)
            self._overtaken = 0
            self._worker: NewestOnly[tuple[Callable[[], Shot], str]] = NewestOnly(self._keep)
            node.running.callback(self._worker.stop)

    @property
    def values(self) -> dict[str, int]:
        """For the diagnostics."""
        return {"captured": len(self._keeper.kept)} if self._keeper else {}

    def offer(self, stamp_ns: int, shot: Callable[[], Shot], overtaken: int = 0) -> None:
        """While the pipeline's count of `overtaken` frames rises, it needs the processor itself."""
        if not self._settings or self.fault or not self._pace.admits(stamp_ns):
            return
        is_behind, self._overtaken = overtaken > self._overtaken, overtaken
        if self._slow_pace.admits(stamp_ns) or not is_behind:
            self._worker.offer((shot, self._node.model_id))

    def _keep(self, offered: tuple[Callable[[], Shot], str]) -> None:
        assert self._settings
        shot, model_id = offered
        try:
            folder = self._settings.folder / self._node.get_fully_qualified_name().strip("/")
            self._keeper = self._keeper or Keeper(folder, self._settings)
            self._keeper.offer(shot(), model_id)
        except Exception as error:  # the thread must say why it stops
            self.fault = f"capture stopped: {error}"
