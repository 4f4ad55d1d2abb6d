"""What the three nodes with a model share: loading it, and swapping it for another."""

from abc import abstractmethod
from typing import Any, Generic, Protocol, TypeVar

from rcl_interfaces.msg import SetParametersResult

from rowsight.config_file import Config
from rowsight.errors import RowsightError, described
from rowsight.inference.model_file import model_id
from rowsight_ros.lifecycle import MachineNode


class _Live(Protocol):
    @property
    def is_armed(self) -> bool: ...

    def swap(self, perception: Any) -> None:
        """Raises `RowsightError`, with nothing changed, if the model does not fit."""


Perception = TypeVar("Perception")
Live = TypeVar("Live", bound=_Live)


class PerceptionNode(MachineNode[Config], Generic[Config, Perception, Live]):
    """Once it is configured, setting the `model` parameter swaps the model."""

    def __init__(self, name: str, kind: type[Config]) -> None:
        super().__init__(name, kind)
        self.live: Live | None = None
        self.model_id = ""
        self.declare_parameter("model", "")
        self.add_on_set_parameters_callback(self._on_parameters)

    @abstractmethod
    def prepare(self, config: Config) -> Perception:
        """Load the config's model, check it, and warm it up."""

    @abstractmethod
    def go_live(self, perception: Perception) -> Live: ...

    def load(self) -> None:
        self._adopt(self.read_config(self.get_parameter("model").value))

    def start(self) -> None:
        self.running.callback(setattr, self, "live", None)
        self.live = self.go_live(self._perception)

    def on_cleanup(self, state: Any) -> Any:
        self.model_id = ""
        return super().on_cleanup(state)

    def _adopt(self, config: Config) -> None:
        perception, identity = self.prepare(config), model_id(config.model)
        if self.live:
            self.live.swap(perception)
        self.config, self._perception, self.model_id = config, perception, identity
        self.get_logger().info(f"model {identity}")

    def _swap(self, model: str) -> None:
        """The executor is busy with this, so nothing can arm the node meanwhile."""
        if self.live and self.live.is_armed:
            raise RowsightError("the node is armed; disarm it first")
        self._adopt(self.config.model_copy(update={"model": self.read_config(model).model}))

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == "model" and self.model_id:
                    self._swap(parameter.value)
        except Exception as error:  # the node must live on, with the model that it has
            self.get_logger().warning(reason := f"{described(error)}; keeping {self.model_id}")
            return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)
