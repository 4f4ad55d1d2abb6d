import re
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from rowsight.cli import COMMANDS
from rowsight.orchard.config import OrchardConfig
from rowsight.trays.config import TrayConfig
from rowsight.weeding.config import WeedingConfig

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "models/README.md"]


def keys_of(section):
    for key, field in section.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        inner = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        yield from keys_of(inner[0]) if inner else [key]


def anchors_of(page):
    headings = re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    ("kind", "heading"),
    [(WeedingConfig, "A weeder"), (TrayConfig, "A transplanter"), (OrchardConfig, "An orchard")],
)
def test_every_key_is_listed(kind, heading):
    parts = (ROOT / "docs/config.md").read_text().split("\n## ")
    text = "".join(part for part in parts if part.startswith(("Every machine", heading)))
    assert [key for key in keys_of(kind) if not re.search(f"[`.]{key}`", text)] == []


def test_every_command_is_shown():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in COMMANDS if f"rowsight {name}" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        assert (target := page.parent / name if name else page).exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
