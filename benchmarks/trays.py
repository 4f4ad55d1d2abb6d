"""Photo to plan, beside the CycleGAN's paper-size generator alone. Needs the `train` extra.

python benchmarks/trays.py
"""

import numpy as np
from turns import take_turns

from rowsight.inference.model_file import Metadata, ModelFile, TrainingData
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings
from rowsight.trays.grader import TrayGrader
from rowsight.workflows.benchmark import call_times, machine, plan_times
from rowsight_training.onnx_weights import known_answer, to_graph
from rowsight_training.trays.cyclegan import Generator
from rowsight_training.trays.nursery import known_input
from rowsight_training.trays.train_cyclegan import PRESETS

_SIZES = ((480, 640), (966, 1296), (3456, 5184))
_TURNS, _CALLS = 4, 6


def paper_generator() -> ModelFile:
    """With random weights, which take as long as trained ones."""
    network, card = Generator(PRESETS["paper"].width), known_input()
    metadata = Metadata(
        task="timing",
        architecture="cyclegan-paper",
        known_answer=known_answer(network, card),
        training_data=TrainingData(description="none", licence="none"),
    )
    return ModelFile("paper-size generator", to_graph(network, card), metadata)


def main() -> None:
    generator = paper_generator()
    noise = np.random.default_rng(0).integers(256, size=(1, 3, 256, 256), dtype=np.uint8)
    print(f"{machine()}\n\n| runtime | work | ms | generator / this |\n| --- | --- | --- | --- |")
    for runtime in ("openvino", "onnxruntime"):
        session = Session(generator, InferenceSettings.model_validate({"runtime": runtime}))
        grader = TrayGrader.load(runtime=runtime)
        clocks = {generator.name: call_times(session.run, [[noise]])}
        clocks |= {f"{w}x{h} photo to plan": plan_times(grader, (w, h)) for w, h in _SIZES}
        medians = take_turns(clocks, _TURNS, _CALLS)
        for name, median in medians.items():
            print(f"| {runtime} | {name} | {median:.1f} | {medians[generator.name] / median:.1f} |")


if __name__ == "__main__":
    main()
