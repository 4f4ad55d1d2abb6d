"""The lifecycle orchard node. Its parameters are `config` and `model`."""

import argparse
import sys
from typing import Any

from std_srvs.srv import Trigger

from rowsight.orchard.config import OrchardConfig
from rowsight.orchard.perception import OrchardPerception
from rowsight_ros.lifecycle import run
from rowsight_ros.live_orchard import OUTPUTS, LiveOrchard
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.topics import Publishers


class OrchardNode(PerceptionNode[OrchardConfig, OrchardPerception, LiveOrchard]):
    """Configuring loads the model. Activating starts a count from zero."""

    def __init__(self) -> None:
        super().__init__("orchard", OrchardConfig)
        self._outputs = Publishers(self, OUTPUTS)
        self.create_service(Trigger, "~/reset", self._on_reset)

    def prepare(self, config: OrchardConfig) -> OrchardPerception:
        return OrchardPerception(config.camera, config.load_detector())

    def go_live(self, perception: OrchardPerception) -> LiveOrchard:
        return LiveOrchard(self, self._outputs, self.config, perception)

    def _on_reset(self, _: Any, response: Any) -> Any:
        response.success = self.live is not None
        response.message = self.live.reset() if self.live else "the node is not active"
        return response


def main() -> int:
    return run(argparse.ArgumentParser(description=__doc__), lambda _: OrchardNode())


if __name__ == "__main__":
    sys.exit(main())
