"""Validated YAML and JSON: the base of every config section, and errors for the operator."""

import difflib
import json
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from rowsight.errors import RowsightError

MAX_YAML_BYTES, MAX_JSON_BYTES = 1_000_000, 1_000_000_000

_YAML_HINTS = {
    b"\t": "indent with spaces, not tabs",
    "\u00a0".encode(): "it has no-break spaces, as if pasted from a web page",
}

Model = TypeVar("Model", bound=BaseModel)


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path against the folder of the file that names it."""
    return Path(info.context or "") / path.expanduser()


RelativePath = Annotated[Path, AfterValidator(beside_the_file)]


class Section(BaseModel):
    """A frozen group of settings that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:  # a heading whose keys are all commented out
            return {}
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                nearest = difflib.get_close_matches(str(key), cls.model_fields, n=1, cutoff=0)
                raise ValueError(f"unknown key '{key}'; the nearest valid key is '{nearest[0]}'")
        return given


def read_yaml(path: Path) -> Any:
    """Parse YAML 1.2, where `010` is ten, `no` is a word and a repeated key is an error."""
    if not path.is_file():
        raise RowsightError(f"{path}: no such file")
    if path.stat().st_size > MAX_YAML_BYTES:
        raise RowsightError(f"{path}: over {MAX_YAML_BYTES} bytes, too large for a settings file")
    try:
        return YAML(typ="safe", pure=True).load(path)
    except YAMLError as error:
        cause = " ".join(str(error).split("To suppress")[0].split())
        text = path.read_bytes()
        hints = "".join(f"; {hint}" for mark, hint in _YAML_HINTS.items() if mark in text)
        raise RowsightError(f"{path}: not valid YAML: {cause}{hints}") from None


def read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise RowsightError(f"{path}: over {MAX_JSON_BYTES} bytes, too large for labels")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise RowsightError(f"{path}: not valid JSON: {error}") from None


def validate(kind: type[Model], content: Any, source: Path | str) -> Model:
    """Check what was read from `source`, naming each faulty key."""
    try:
        return kind.model_validate(content, context=Path(source).parent)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key, cause = ".".join(map(str, fault["loc"])), fault["msg"]
            if isinstance(fault["input"], str | int | float):
                cause += f" (got {fault['input']!r:.60})"
            faults.append(f"{key}: {cause}".removeprefix(": ").replace("Value error, ", ""))
        raise RowsightError(f"{source}: " + "; ".join(faults[:5])) from None
