"""What Rowsight's lifecycle nodes share: parameters, transitions and the main loop."""

import argparse
import gc
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Generic

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.utilities import remove_ros_args

from rowsight.config_file import Config
from rowsight.errors import RowsightError, described
from rowsight_ros.executor import executing, ros

_SWITCH_INTERVAL_S = 0.0005  # a step often lets go of the interpreter, and may wait this long


class MachineNode(LifecycleNode, Generic[Config]):
    """Configuring reads the config. What `start` puts on `running` ends with the active state."""

    def __init__(self, name: str, kind: type[Config]) -> None:
        super().__init__(name)
        self._kind = kind
        self.declare_parameter("config", "")
        self.running = ExitStack()

    def read_config(self, model: str | None = None) -> Config:
        if not (path := self.get_parameter("config").value):
            raise RowsightError("set the 'config' parameter to the machine's config file")
        return self._kind.load(path, model)

    def load(self) -> None:
        self.config: Config = self.read_config()

    def start(self) -> None:
        """Each node has its own."""

    def fix_the_clock(self) -> None:
        """For a bridge, which decides once whether it may reach hardware."""
        self.add_on_set_parameters_callback(_refuse_a_new_clock)

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.load)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        gc.freeze()  # a full collection over the libraries' objects would stall the commands
        self.running.callback(gc.unfreeze)  # else the node outlives Python, and Fast DDS crashes
        if (outcome := self._attempt(self.start)) == TransitionCallbackReturn.SUCCESS:
            self.get_logger().info("active")
        return outcome

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.running.close)

    on_shutdown = on_error = on_deactivate

    def _attempt(self, transition: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            transition()
        except Exception as error:  # rclpy would swallow it without a word
            self.running.close()
            self.get_logger().error(described(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS


def _refuse_a_new_clock(parameters: list[Any]) -> SetParametersResult:
    changes = any(parameter.name == "use_sim_time" for parameter in parameters)
    return SetParametersResult(
        successful=not changes, reason="use_sim_time is fixed at start-up" * changes
    )


def run(parser: argparse.ArgumentParser, make: Callable[[argparse.Namespace], MachineNode]) -> int:
    """Spin a node until SIGINT or SIGTERM, and return the exit status."""
    parser.add_argument("--activate", action="store_true", help="configure and activate at once")
    args = parser.parse_args(remove_ros_args(sys.argv)[1:])

    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    with ros(), executing(node := make(args)) as executor, node.running:
        for trigger in (node.trigger_configure, node.trigger_activate) if args.activate else ():
            if trigger() != TransitionCallbackReturn.SUCCESS:
                return 1
        while not signals:
            executor.spin_once(timeout_sec=0.1)
    return 0
