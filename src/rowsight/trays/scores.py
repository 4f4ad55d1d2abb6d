"""Scoring grades against labels. `unknown` is always wrong, and unlabelled cells do not count."""

from typing import Any

import numpy as np

from rowsight.trays.grades import EMPTY, HEALTHY, PLANT, SKIP, UNKNOWN, WEAK

_CONFIDENCE_BINS = 10
_RIGHT = np.zeros((SKIP + 1, UNKNOWN + 1), bool)  # by label and grade
_RIGHT[HEALTHY, HEALTHY] = _RIGHT[PLANT, [HEALTHY, WEAK]] = True
_RIGHT[np.ix_([WEAK, EMPTY, SKIP], [WEAK, EMPTY])] = True


def wrong_cells(labels: np.ndarray, grades: np.ndarray) -> np.ndarray:
    return ~_RIGHT[labels, grades] & (labels != UNKNOWN)


class CellScores:
    def __init__(self) -> None:
        self._counts = np.zeros((2, SKIP + 1, UNKNOWN + 1), int)  # by edge, label and grade
        self._bins = np.zeros((2, _CONFIDENCE_BINS))  # cells, and confidence less being right
        self._trays = self._refused = 0

    def add(self, labels: np.ndarray, grades: np.ndarray, confidence: np.ndarray) -> None:
        edge = np.ones(labels.shape, int)
        edge[1:-1, 1:-1] = 0
        np.add.at(self._counts, (edge, labels, grades), 1)
        exact = (labels < UNKNOWN) & (grades != UNKNOWN)
        bins = np.minimum(confidence[exact] * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
        np.add.at(self._bins[0], bins, 1)
        np.add.at(self._bins[1], bins, (confidence - (labels == grades))[exact])
        self._trays += 1

    def add_refused(self, labels: np.ndarray) -> None:
        self._refused += 1
        self.add(labels, np.full(labels.shape, UNKNOWN), np.zeros(labels.shape))

    def scores(self) -> dict[str, Any]:
        """Shares from 0 to 1, or None where the labels cannot tell.

        Where a label says only that there is a plant, healthy and weak are both right.
        """
        counts = self._counts.sum(axis=0)
        plants, skips = [HEALTHY, WEAK, PLANT], [WEAK, EMPTY, SKIP]
        present = counts[plants][:, [HEALTHY, WEAK]].sum()
        graded = not counts[PLANT].any()
        return {
            "trays": self._trays,
            "refused_trays": self._refused,
            "cells": int(counts.sum() - counts[UNKNOWN].sum()),
            "accuracy": _accuracy(counts),
            "accuracy_at_edge": _accuracy(self._counts[1]),
            "accuracy_inside": _accuracy(self._counts[0]),
            "always_pick": _share(
                counts[[HEALTHY, PLANT]].sum(), counts.sum() - counts[UNKNOWN].sum()
            ),
            "false_picks": int(counts[skips, HEALTHY].sum()),
            "false_skips": int(counts[HEALTHY, 1:].sum() + counts[PLANT, EMPTY:].sum()),
            "unknown": int(counts[:, UNKNOWN].sum() - counts[UNKNOWN, UNKNOWN]),
            "empty_or_not": _share(present + counts[EMPTY, EMPTY], counts[[*plants, EMPTY]].sum()),
            "empty_found": _share(counts[EMPTY, EMPTY], counts[EMPTY].sum()),
            "weak_found": _share(counts[WEAK, [WEAK, EMPTY]].sum(), counts[WEAK].sum()),
            "weak_called_weak": _share(counts[WEAK, WEAK], counts[WEAK].sum()),
            "calibration_error": _share(np.abs(self._bins[1]).sum(), self._bins[0].sum() * graded),
        }


def _accuracy(counts: np.ndarray) -> float | None:
    """The paper's: the share of cells that are rightly picked or rightly skipped."""
    return _share(counts[_RIGHT].sum(), counts.sum() - counts[UNKNOWN].sum())


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None
