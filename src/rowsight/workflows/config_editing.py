"""Setting keys in a user's config, with its comments kept."""

import io
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from rowsight.config_file import Config, MachineConfig
from rowsight.errors import RowsightError
from rowsight.files import atomic, write_bytes
from rowsight.settings import validate


def own_config(path: Path, kind: type[Config]) -> Config:
    if not path.is_file():
        raise RowsightError(f"{path}: no such file; this command writes into a config of your own")
    return kind.load(path)


def edited(path: Path, keys: Mapping[str, Any], kind: type[MachineConfig]) -> bytes:
    """The config with dotted keys set and its comments kept, if it is then still valid."""
    content = YAML().load(path)
    for key, value in keys.items():
        *sections, name = key.split(".")
        section = content
        for heading in sections:
            if section.get(heading) is None:
                section[heading] = CommentedMap()
            section = section[heading]
        if isinstance(value, list):
            value = CommentedSeq(value)
            value.fa.set_flow_style()
        if name in section:
            section[name] = value
        else:  # not last, where it would follow the blank line that ends the section
            section.insert(max(len(section) - 1, 0), name, value)
    if any(key.startswith("calibration.") for key in keys):
        content["calibration"].pop("simulated", None)
    text = dump_yaml(content)
    validate(kind, YAML(typ="safe").load(text), path)
    return text


def dump_yaml(content: Any) -> bytes:
    yaml, text = YAML(), io.BytesIO()
    yaml.width = 100
    yaml.dump(content, text)
    return text.getvalue()


def replace_file(path: Path, text: bytes) -> None:
    """What was there is kept beside it, as .bak."""
    if not path.exists():
        write_bytes(path, text)
        return
    shutil.copy2(path, f"{path}.bak")
    with atomic(path.resolve(), durable=True) as draft:
        draft.write_bytes(text)
        shutil.copymode(path, draft)
