"""The lifecycle weeding node. Its parameters are `config` and `model`."""

import argparse
import sys
from typing import Any

from std_srvs.srv import SetBool

from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import Arm
from rowsight_ros.lifecycle import MachineNode, run
from rowsight_ros.live_weeding import OUTPUTS, LiveWeeding
from rowsight_ros.topics import Publishers


class WeedingNode(MachineNode[WeedingConfig]):
    """Configuring loads the model. Activating starts an empty map, disarmed."""

    def __init__(self) -> None:
        super().__init__("weeding", WeedingConfig)
        self.declare_parameter("model", "")
        self._outputs = Publishers(self, OUTPUTS)
        self._live: LiveWeeding | None = None
        self.create_service(SetBool, "~/arm", self._on_arm)

    def load(self) -> None:
        super().load()
        self._segmenter = self.config.load_segmenter()
        self.get_logger().info(f"model {self._segmenter.name} on {self._segmenter.runtime}")

    def start(self) -> None:
        self.running.callback(setattr, self, "_live", None)
        self._live = LiveWeeding(self, self._outputs, self.config, self._segmenter)

    def _on_arm(self, request: Any, response: Any) -> Any:
        refusal = ""
        if request.data:
            refusal = self._live.arm() if self._live else "the node is not active"
        elif self._live:
            self._live.step(Arm(False))
        response.success, response.message = not refusal, refusal
        return response


def main() -> int:
    return run(argparse.ArgumentParser(description=__doc__), lambda _: WeedingNode())


if __name__ == "__main__":
    sys.exit(main())
