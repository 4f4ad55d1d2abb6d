"""`dataset.json`: what is known of a folder that `prelabel` or `import-labels` wrote."""

from pathlib import Path

from pydantic import BaseModel, Field, PositiveFloat

from rowsight.config_file import Job
from rowsight.errors import RowsightError
from rowsight.files import write_json
from rowsight.settings import read_json, validate

NAME, FORMAT_VERSION = "dataset.json", 1
TRAIN, TEST = "train", "test"
"""The folders that `import-labels` writes beside the note."""


class DatasetNote(BaseModel):
    """docs/formats.md describes each field."""

    format_version: int = Field(FORMAT_VERSION, le=FORMAT_VERSION)
    job: Job | None = None
    px_per_mm: PositiveFloat | None = None
    classes: tuple[str, ...] = ()
    model_id: str | None = None
    prelabels: dict[str, str] = {}
    model_labelled: frozenset[str] = frozenset()

    @classmethod
    def of(cls, folder: Path) -> "DatasetNote":
        """Empty for a folder of any other origin. A split has the note of its data set."""
        is_split = folder.resolve().name in (TRAIN, TEST) and not (folder / NAME).exists()
        path = (folder.resolve().parent if is_split else folder) / NAME
        content = read_json(path) if path.is_file() else None
        is_own = isinstance(content, dict) and "format_version" in content  # COCO's may be so named
        return validate(cls, content, path) if is_own else cls()

    def write(self, folder: Path) -> None:
        content = self.model_dump(mode="json", exclude_defaults=True)
        write_json(folder / NAME, {"format_version": FORMAT_VERSION} | content)


def refuse_prelabels(folder: Path) -> None:
    """A model that learns its own labels learns its own mistakes."""
    if DatasetNote.of(folder).prelabels:
        raise RowsightError(f"{folder}: holds pre-labels; correct them, then run import-labels")
