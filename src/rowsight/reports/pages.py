"""Self-contained HTML pages."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import jinja2


def write_page(path: Path, template: str, **content: Any) -> None:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("rowsight.reports"), autoescape=True)
    pages.filters["base64"] = lambda data: b64encode(data).decode()
    pages.get_template(template).stream(content).dump(str(path), "utf-8")
