"""Compiling a graph into an engine's bytes."""

from typing import Any

from rowsight.inference.gpu.library import LOGGER, checked, trt

_USUAL_HW = (512, 768)  # what the kernels are chosen for


def build(graph: bytes, least_side_px: int, most_side_px: int) -> bytes:
    """It computes in the graph's own types, the only way that TensorRT 10 and 11 share."""
    builder = trt.Builder(LOGGER)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, LOGGER)  # it owns the weights until the engine is built
    checked(parser.parse(graph), "its parser refuses the graph")

    config = builder.create_builder_config()
    config.clear_flag(trt.BuilderFlag.TF32)
    config.max_aux_streams = 0
    given: Any = network.get_input(0)
    if -1 in (shape := tuple(given.shape)):
        sizes = [(least_side_px,) * 2, _USUAL_HW, (most_side_px,) * 2]
        fitting = [[side + -side % least_side_px for side in size] for size in sizes]
        profile = builder.create_optimization_profile()
        profile.set_shape(given.name, *((*shape[:2], *size) for size in fitting))
        config.add_optimization_profile(profile)
    return bytes(checked(builder.build_serialized_network(network, config), "the build failed"))
