"""The lifecycle orchard node. Its parameters are `config` and `model`."""

import argparse
import sys
from typing import Any

from std_srvs.srv import Trigger

from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.perception import OrchardPerception
from rowsight_ros.lifecycle import MachineNode, run
from rowsight_ros.live_orchard import OUTPUTS, LiveOrchard
from rowsight_ros.topics import Publishers


class OrchardNode(MachineNode[OrchardConfig]):
    """Configuring loads the model. Activating starts a count from zero."""

    def __init__(self) -> None:
        super().__init__("orchard", OrchardConfig)
        self.declare_parameter("model", "")
        self._outputs = Publishers(self, OUTPUTS)
        self._live: LiveOrchard | None = None
        self.create_service(Trigger, "~/reset", self._on_reset)

    def load(self) -> None:
        super().load()
        detector = self.config.load_detector()
        self._perception = OrchardPerception(self.config.camera, detector)
        self.get_logger().info(f"model {detector.name} on {detector.runtime}")

    def start(self) -> None:
        self.running.callback(setattr, self, "_live", None)
        self._live = LiveOrchard(self, self._outputs, self.config, self._perception)

    def _on_reset(self, _: Any, response: Any) -> Any:
        response.success = self._live is not None
        response.message = self._live.reset() if self._live else "the node is not active"
        return response


def main() -> int:
    return run(argparse.ArgumentParser(description=__doc__), lambda _: OrchardNode())


if __name__ == "__main__":
    sys.exit(main())
