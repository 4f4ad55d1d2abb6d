import json
from functools import cache

import numpy as np

from rowsight import TrayGrader, shipped
from rowsight.settings import read_yaml
from rowsight.simulation.trays.photo import photograph
from rowsight.simulation.trays.sowing import Crop
from rowsight.trays.config import TrayConfig
from rowsight.trays.grades import Layout


def tray_settings(**changes):
    settings = read_yaml(shipped.CONFIGS / "transplanter.yaml")
    merged = {k: settings.get(k, {}) | v if isinstance(v, dict) else v for k, v in changes.items()}
    return settings | merged


def tray_config(**changes):
    return TrayConfig.model_validate(tray_settings(**changes))


def tray_config_file(folder, **changes):
    path = folder / "transplanter.yaml"
    path.write_text(json.dumps(tray_settings(**changes)))
    return path


@cache
def grader(model="seedling"):
    return TrayGrader.load(model)


@cache
def photo(seed=0, day=16, layout=(12, 6), size=(600, 900), **crop):
    """Its pixels are shared: copy them before changing them."""
    rng = np.random.default_rng([99, seed])
    return photograph(Crop(Layout(*layout), day, **crop), rng, size)
