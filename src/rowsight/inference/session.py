"""Running a model file on a runtime."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from rowsight.errors import RowsightError
from rowsight.inference.model_file import ModelFile
from rowsight.inference.network import Network
from rowsight.inference.precision import ANY_SHAPE, Shape, checked_precision, derive, precisions_for
from rowsight.inference.runtimes import RUNTIMES, Compiled
from rowsight.inference.settings import InferenceSettings

_MAX_SHAPES = 8  # each takes about a second to compile
_ENGINE_SIDE_PX = 2048


class Runner:
    """Runs a network on inputs of any shape.

    The first few shapes get a graph each, which runs fastest, and any others share one. An engine
    takes minutes to build, so one serves all sides up to 2048 px, and another each doubling.
    """

    def __init__(self, network: Network, settings: InferenceSettings) -> None:
        self._network, self._threads = network, settings.chosen_threads()
        self.runtime, self.precision = settings.chosen_runtime(), network.precision
        self._compiled: dict[Shape | int, Compiled] = {}
        self._lock = threading.Lock()

    def __str__(self) -> str:
        return f"{self.runtime} {self.precision}"

    def run(self, given: np.ndarray) -> np.ndarray:
        with self._lock, self._naming_errors():
            if (key := self._key(given.shape)) not in self._compiled:
                self._compiled[key] = self._compile(key)
            return self._compiled[key](given)

    def _key(self, shape: Shape) -> Shape | int:
        if self.runtime == "tensorrt":
            return max(_ENGINE_SIDE_PX, 1 << (max(shape) - 1).bit_length())
        return shape if shape in self._compiled or len(self._compiled) < _MAX_SHAPES else ANY_SHAPE

    def _compile(self, key: Shape | int) -> Compiled:
        if isinstance(key, tuple):
            return RUNTIMES[self.runtime](self._network.graph_for(key), self._threads)
        from rowsight.inference.gpu.cache import engine_for

        return engine_for(self._network, key)

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except RowsightError:
            raise
        except Exception as error:  # the runtimes' own errors share no narrower base
            cause = " ".join(str(error).split())
            raise RowsightError(f"{self._network.name}: {self} cannot run it: {cause}") from error


class Session(Runner):
    """Runs a model, after checking that it gives its known answer."""

    def __init__(self, model: ModelFile, settings: InferenceSettings) -> None:
        runtime, known = settings.chosen_runtime(), model.metadata.known_answer
        precision = precisions_for(model, runtime)[0]
        if settings.precision != "auto":
            precision = checked_precision(model, runtime, settings.precision)
        network = Network(
            model.name,
            precision,
            graph_for=partial(derive, model, runtime, precision),
            reference_for=partial(derive, model, runtime, "float32"),
            probe=(probe := known.given.copy()),
            least_side_px=model.metadata.least_side_px,
        )
        super().__init__(network, settings)

        network.judge(known.error(self.run(probe)), f"{self} misses the model's known answer")
        self._compiled.pop(probe.shape, None)  # no frame has this shape
