"""Asks a running node to swap its model, for `rowsight swap`."""

import os

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from rowsight.errors import RowsightError
from rowsight_ros.executor import standalone

_DISCOVERY_S, _PATIENCE_S = 10, 1800  # a TensorRT engine may have to be built


def set_model(node_name: str, model: str) -> None:
    request = SetParameters.Request(parameters=[Parameter("model", value=model).to_parameter_msg()])
    with standalone(f"swap_{os.getpid()}") as node:
        client = node.create_client(SetParameters, f"{node_name}/set_parameters")
        if not client.wait_for_service(timeout_sec=_DISCOVERY_S):
            raise RowsightError(f"{node_name}: no such node is running; is --namespace needed?")
        node.executor.spin_until_future_complete(answer := client.call_async(request), _PATIENCE_S)
        if not answer.done():
            raise RowsightError(f"{node_name}: no answer; its diagnostics name the model in use")
        if not (result := answer.result().results[0]).successful:
            raise RowsightError(f"{node_name}: {result.reason}")
