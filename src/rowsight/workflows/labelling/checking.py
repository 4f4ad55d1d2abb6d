"""`rowsight check`: whether a data set is fit to train on."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rowsight import parallel
from rowsight.camera import likeness
from rowsight.camera.bands import size_wh
from rowsight.errors import RowsightError
from rowsight.findings import Finding
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.drawings.drawing import MARK
from rowsight.recordings.splits import SPLITS
from rowsight.workflows.labelling.readers import Reader

_MOST_LISTED = 10
_RARE_SHARE, _FEW_IMAGES = 0.02, 3
_LEAK_BLOCK = 256  # held-out images that are compared at a time


class _Image(NamedTuple):
    path: Path
    size_wh: tuple[int, int]
    amounts: Mapping[str, int]
    thumbnail: np.ndarray


def check(reader: Reader) -> Iterator[Finding]:
    try:
        splits = reader.splits()
    except RowsightError as error:
        yield Finding("FAIL", "pairs", str(error), "mend that, and check again")
        return
    images: dict[str, list[_Image]] = {name: [] for name in splits}
    faults = []
    listed = [(name, files) for name, part in splits.items() for files in part]
    read = parallel.each(partial(_read, reader), [files for _, files in listed], "checking")
    for (name, _), outcome in zip(listed, read, strict=True):
        if isinstance(outcome, Finding):
            faults.append(outcome)
        else:
            images[name].append(outcome)
    counts = ", ".join(f"{len(part)} in {name}" for name, part in splits.items())
    yield from _some(list(reader.strays(splits))) or [Finding("ok", "pairs", f"images: {counts}")]
    yield from _some(faults) or [Finding("ok", "files", "all open, with known labels that fit")]
    yield from _sizes([image for part in images.values() for image in part])
    for name, part in images.items():
        if part:
            yield _balance(name, part, reader)
    yield from _leaks(images)
    if unchecked := DatasetNote.of(reader.data).model_labelled:
        yield Finding("warn", "labels", f"{len(unchecked)} images are {MARK}", "correct them")


def _read(reader: Reader, files: Any) -> _Image | Finding:
    try:
        rgb, amounts = reader.read(files)
    except RowsightError as error:
        return Finding("FAIL", "files", str(error))
    return _Image(files.rgb, size_wh(rgb), amounts, likeness.thumbnail(rgb))


def _some(findings: list[Finding]) -> list[Finding]:
    if (more := len(findings) - _MOST_LISTED) <= 0:
        return findings
    return [*findings[:_MOST_LISTED], findings[-1]._replace(text=f"and {more} more")]


def _sizes(images: list[_Image]) -> Iterator[Finding]:
    """Upright and sideways count as one size."""
    sizes = Counter(f"{max(image.size_wh)}x{min(image.size_wh)}" for image in images)
    if len(sizes) == 1:
        yield Finding("ok", "sizes", f"all {min(sizes)}")
    elif sizes:
        text = ", ".join(f"{count} of {size}" for size, count in sizes.most_common(4))
        mend = "see that all show things at the scale of the machine's camera"
        yield Finding("warn", "sizes", text + ", and others" * (len(sizes) > 4), mend)


def _balance(split: str, images: list[_Image], reader: Reader) -> Finding:
    amounts, shown_in = Counter[str](dict.fromkeys(reader.needed, 0)), Counter[str]()
    for image in images:
        amounts.update(image.amounts)
        shown_in.update(name for name, amount in image.amounts.items() if amount)
    shares = {name: amount / max(amounts.total(), 1) for name, amount in amounts.items()}
    parts = (
        f"{name} {100 * share:.0f} % in {shown_in[name]} images" for name, share in shares.items()
    )
    subject, text = f"classes in {split}", f"of the {reader.unit}: {', '.join(parts) or 'none'}"
    is_trained_on = split in ("train", "all")
    if missing := [name for name in reader.needed if not amounts[name]]:
        level: Any = "FAIL" if is_trained_on else "warn"
        return Finding(level, subject, text, f"label some {missing[0]}, or give --label-map")
    rare = [n for n in amounts if shares[n] < _RARE_SHARE or shown_in[n] < _FEW_IMAGES]
    if rare and is_trained_on:
        return Finding("warn", subject, text, f"label more images with {' or '.join(rare)}")
    return Finding("ok", subject, text)


def _leaks(images: Mapping[str, list[_Image]]) -> Iterator[Finding]:
    """Also finds copies that were resized, recompressed, mirrored or turned over."""
    parts = [(name, images[name]) for name in ("all", *SPLITS) if images.get(name)]
    if len(parts) < 2:
        mend = "put some images in test/" if len(images) < 2 else "mend the files, and check again"
        yield Finding("warn", "leaks", "one split, so no fair score", mend)
        return
    leaks = [
        Finding("FAIL", "leaks", f"{held.path} in {name} shows the same as {twin.path}", "drop one")
        for number, (name, part) in enumerate(parts[1:], 1)
        for held, twin in _twins(part, [image for _, other in parts[:number] for image in other])
    ]
    yield from _some(leaks) or [Finding("ok", "leaks", "no image is in two splits")]


def _twins(held_out: list[_Image], others: list[_Image]) -> Iterator[tuple[_Image, _Image]]:
    known = np.array([likeness.pattern(image.thumbnail) for image in others])
    for start in range(0, len(held_out), _LEAK_BLOCK):
        block = held_out[start : start + _LEAK_BLOCK]
        mirrored = [
            [likeness.pattern(image.thumbnail[::down, ::right]) for image in block]
            for down in (1, -1)
            for right in (1, -1)
        ]
        for image, alike in zip(block, (np.array(mirrored) @ known.T).max(axis=0), strict=True):
            if alike.max() > likeness.SAME_VIEW:
                yield image, others[alike.argmax()]
