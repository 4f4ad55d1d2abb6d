"""Keeps a node's frames for labelling, on a thread that the pipeline never waits for."""

from collections.abc import Callable

from rowsight.config_file import CaptureSettings
from rowsight.workflows.capture.keeper import Keeper, Pace
from rowsight.workflows.capture.shots import Shot
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.workers import NewestOnly


class LiveCapture:
    """Does nothing unless the config has a `capture` section. After a `fault`, it stops."""

    def __init__(self, node: PerceptionNode) -> None:
        self._node, self.fault = node, ""
        self._settings: CaptureSettings | None = node.config.capture
        self._keeper: Keeper | None = None
        if self._settings:
            self._pace = Pace(self._settings.rate_hz)
            self._worker: NewestOnly[tuple[Callable[[], Shot], str]] = NewestOnly(self._keep)
            node.running.callback(self._worker.stop)

    @property
    def values(self) -> dict[str, int]:
        """For the diagnostics."""
        return {"captured": len(self._keeper.kept)} if self._keeper else {}

    def offer(self, stamp_ns: int, shot: Callable[[], Shot]) -> None:
        if self._settings and not self.fault and self._pace.admits(stamp_ns):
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
