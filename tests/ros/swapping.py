from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter


def set_model(probe, node, model, until):
    """Returns why the node refuses it. `until` spins the probe while it waits."""
    client = probe.create_client(SetParameters, f"/{node}/set_parameters")
    until(client.service_is_ready)
    parameter = Parameter("model", value=str(model)).to_parameter_msg()
    until((answer := client.call_async(SetParameters.Request(parameters=[parameter]))).done)
    return answer.result().results[0].reason
