"""What Stable Diffusion is asked for. Its text encoder reads only the first 77 tokens."""

from typing import NamedTuple


class Prompt(NamedTuple):
    positive: str
    negative: str


UNREAL = "illustration, painting, sketch, 3d render, out of focus, misshapen fruit, text, watermark"
_TOO_NEAR = "close-up, macro, single apple, basket, people"

PRESETS = {
    "trees": Prompt(
        "documentary photograph of one whole apple tree in an orchard row, from trunk to top, "
        "its crown loaded with small red and yellow apples, windfalls lying in the grass below, "
        "daylight, sharp detail",
        f"{UNREAL}, {_TOO_NEAR}",
    ),
    "shade": Prompt(
        "documentary photograph of a whole apple tree under a low, harsh sun, half of the crown "
        "in deep shadow, many red and yellow apples barely lit between dark leaves, backlight, "
        "lens flare, fallen apples in the shade",
        f"{UNREAL}, {_TOO_NEAR}, soft even light",
    ),
    "undergrowth": Prompt(
        "documentary photograph of a whole apple tree with many red and yellow apples, the ground "
        "beneath it covered in broad-leaved weeds, tall grass and yellow and brown fallen leaves, "
        "a few windfalls among them, patches of sun",
        f"{UNREAL}, {_TOO_NEAR}, mown lawn",
    ),
}
