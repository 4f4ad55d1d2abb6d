"""What the config files of all machines share."""

from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import Field, ValidationInfo, field_validator

from rowsight import shipped
from rowsight.errors import RowsightError
from rowsight.inference.settings import InferenceSettings
from rowsight.settings import RelativePath, Section, beside_the_file, read_yaml, validate

Job = Literal["weeding", "trays", "orchard"]
Config = TypeVar("Config", bound="MachineConfig")


def _locate(path: str | Path) -> Path:
    is_shipped = not Path(path).is_file() and str(path) in shipped.names(shipped.CONFIGS, ".yaml")
    return shipped.CONFIGS / f"{path}.yaml" if is_shipped else Path(path).expanduser()


def _job(content: Any) -> Job:
    keys = content if isinstance(content, dict) else {}
    if keys.keys() & {"tray", "hands"}:
        return "trays"
    return "orchard" if keys.keys() & {"job", "detection", "counting"} else "weeding"


def job_of(path: str | Path) -> Job:
    """A config with a tray or hands is a transplanter's, and an orchard's says so."""
    return _job(read_yaml(_locate(path)))


class CaptureSettings(Section):
    folder: RelativePath = Field(
        Path("captures"), validate_default=True, description="Each node has a subfolder there."
    )
    frames: int = Field(40, ge=1, le=500, description="How many frames to keep.")
    budget_mb: float = Field(1000, gt=0, description="The most disk that they may take.")
    rate_hz: float = Field(2, gt=0, le=100, description="How many frames a second are considered.")

    @property
    def budget_bytes(self) -> float:
        return self.budget_mb * 1e6


class MachineConfig(Section):
    MODES: ClassVar[tuple[str, ...]] = ()
    """What `model` may name besides a model."""

    format_version: Literal[1] = Field(1, description="The version of this format.")
    model: str
    inference: InferenceSettings = Field(default_factory=InferenceSettings)
    capture: CaptureSettings | None = None

    @field_validator("capture", "gnss", mode="before", check_fields=False)
    @classmethod
    def _take_a_bare_heading(cls, given: object) -> object:
        return {} if given is None else given

    @field_validator("model")
    @classmethod
    def _locate_model(cls, model: str, info: ValidationInfo) -> str:
        is_name = model in (*cls.MODES, *shipped.names(shipped.MODELS, ".onnx"))
        return model if is_name else str(beside_the_file(Path(model), info))

    @classmethod
    def load(cls: type[Config], path: str | Path, model: str | None = None) -> Config:
        """Read a file, or a shipped config by name. `model` replaces the one that it names."""
        content = read_yaml(path := _locate(path))
        if content is None:
            raise RowsightError(f"{path}: is empty")
        if content and (job := _job(content)) != (wanted := _job(cls.model_fields)):
            raise RowsightError(f"{path}: a config for {job}, where one for {wanted} is needed")
        config = validate(cls, content, path)
        return config.model_copy(update={"model": model}) if model else config
