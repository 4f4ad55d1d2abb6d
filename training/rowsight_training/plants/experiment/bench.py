"""The steps of an experiment. Each leaves a file named for its inputs, and is done only once."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rowsight.camera.bands import Band
from rowsight.errors import RowsightError
from rowsight.files import file_digest, write_json
from rowsight.inference.settings import InferenceSettings
from rowsight.recordings.frame_folder import FrameFiles, find_frames
from rowsight.recordings.labels import LabelMap
from rowsight.recordings.splits import find_splits, for_training
from rowsight.weeding.segmenter import NetworkSegmenter
from rowsight.workflows.evaluate.weeding import confusions
from rowsight_training.frame_sets import FrameSets
from rowsight_training.loop import checkpoint_of
from rowsight_training.plants import train as spade
from rowsight_training.plants.experiment.plan import Plan, Trial
from rowsight_training.plants.synthesize import Order, synthesize_from
from rowsight_training.plants.unconditional import draw_patches
from rowsight_training.segmenter import train as segmenter

_REPAINTED = {"mixed": "all", "synthetic-crop": "crop", "synthetic-weed": "weed", "planted": "all"}
_SYNTHETIC_SHARE = {"original": 0, "mixed": 0.5, "planted": 0.5, "gan": 0.2}
_GAN_PATCHES = 500
_MOST_VALIDATION_FRAMES = 100


@dataclass(frozen=True)
class Bench:
    plan: Plan
    data: Path
    out: Path
    training: list[FrameFiles]
    validation: list[FrameFiles]
    test: list[FrameFiles]
    bands: tuple[Band, ...]
    content: str
    """Stands for every image and label."""

    @classmethod
    def of(cls, plan: Plan, data: Path, out: Path, label_map: LabelMap | None) -> "Bench":
        splits = find_splits(data, label_map)
        if not splits.get("test"):
            raise RowsightError(f"{data}: has no test split to compare on")
        training, validation = for_training(data, splits, 0)
        if made := next((frame for frame in training if frame.origin), None):
            raise RowsightError(f"{made.rgb}: is synthetic, and an experiment needs real frames")
        parts = training, validation, splits["test"]
        everything = FrameSets(data, training, validation=validation + splits["test"])
        everything.check(bands := everything.bands())
        files = [[(f.rgb, f.nir, f.labels) for f in part] for part in parts]
        digests = [[file_digest(p) for paths in part for p in paths if p] for part in files]
        return cls(plan, data, out, *parts, bands, repr((digests, label_map)))

    def frames_of(self, trial: Trial) -> FrameSets:
        """Each seed draws its own frames, and those that it leaves validate."""
        order = np.random.default_rng(trial.seed).permutation(len(self.training))
        drawn = [self.training[index] for index in order]
        unused = self.validation + drawn[trial.frames :]
        return FrameSets(self.data, drawn[: trial.frames], (), unused[:_MOST_VALIDATION_FRAMES])

    def generator_of(self, trial: Trial) -> Path:
        synthesis = self.plan.synthesis
        name = self._name(f"spade-{trial.frames}-{trial.seed}", synthesis.preset, synthesis.steps)
        return self.out / "generators" / f"{name}.onnx"

    def synthetic_of(self, trial: Trial) -> Path:
        name = f"{trial.training_set}-{trial.frames}-{trial.seed}"
        return self.out / "synthetic" / self._name(name, self.plan.synthesis)

    def model_of(self, trial: Trial) -> Path:
        recipe = "+".join([trial.training_set, *trial.augment])
        synthesis = trial.training_set != "original" and self.plan.synthesis
        name = f"{trial.network}-{trial.frames}-{recipe}-{trial.seed}"
        name = self._name(name, trial, self.plan.scale, self.plan.patch_px, synthesis)
        return self.out / "models" / f"{name}.onnx"

    def result_of(self, trial: Trial) -> Path:
        return self.model_of(trial).with_suffix(".json")

    def result(self, trial: Trial) -> dict[str, Any]:
        return json.loads(self.result_of(trial).read_bytes())

    def train_generator(self, trial: Trial) -> None:
        out, synthesis = self.generator_of(trial), self.plan.synthesis
        recipe = spade.Recipe(self.data, out, synthesis.preset, steps=synthesis.steps)
        recipe = replace(recipe, seed=trial.seed, resume=checkpoint_of(out).exists())
        spade.train_on(recipe, FrameSets(self.data, self.frames_of(trial).real))

    def synthesize(self, trial: Trial) -> None:
        real, out = self.frames_of(trial).real, self.synthetic_of(trial)
        if trial.training_set == "gan":
            draw_patches(real, self.bands, out, self.plan.synthesis.steps, _GAN_PATCHES, trial.seed)
            return
        generator, repainted = str(self.generator_of(trial)), _REPAINTED[trial.training_set]
        copies = -(-self.plan.synthesis.frames // len(real))
        add = self.plan.synthesis.add if trial.training_set == "planted" else 0
        order = Order(self.data, generator, out, repainted, copies, add, seed=trial.seed)
        synthesize_from(order, real)

    def train_segmenter(self, trial: Trial) -> None:
        """Leaves the pixel counts of each validation and test frame."""
        out, frames = self.model_of(trial), self.frames_of(trial)
        share = _SYNTHETIC_SHARE.get(trial.training_set, 1)
        made = find_frames(self.synthetic_of(trial), labelled=True) if share else []
        recipe = segmenter.Recipe(
            self.data,
            out,
            synthetic_share=share,
            network=trial.network,
            augment=trial.augment,
            scale=self.plan.scale,
            patch_px=self.plan.patch_px,
            minutes=trial.minutes,
            steps=trial.steps,
            seed=trial.seed,
            resume=checkpoint_of(out).exists(),
        )
        sets = FrameSets(self.data, frames.real, made)
        model = segmenter.trained(recipe, sets, trial.bands, int8=trial.minutes is not None)
        assert model
        model.save(out)
        loaded = NetworkSegmenter(model, InferenceSettings(threads=torch.get_num_threads()))
        scored = {"validation": frames.validation, "test": self.test}
        counts = {n: [c.tolist() for c in confusions(loaded, part)] for n, part in scored.items()}
        about = {"runtime": loaded.runtime, "trained_on": _device()}
        write_json(self.result_of(trial), about | counts)
        checkpoint_of(out).unlink()

    def _name(self, readable: str, *settings: object) -> str:
        digest = hashlib.sha256(repr((self.content, settings)).encode()).hexdigest()
        return f"{readable}-{digest[:8]}"


def _device() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    return f"CPU, {torch.get_num_threads()}-threaded"
