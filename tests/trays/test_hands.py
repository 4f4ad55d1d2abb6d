import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from rowsight.trays.hands import Hands
from tray_helpers import tray_config

EDGES = ["top", "bottom", "left", "right"]


@pytest.mark.parametrize(
    ("edge", "mirrored", "places", "first", "second"),
    [
        ("top", False, [1, 2], [(0, 0), (0, 1)], [(0, 2), (0, 3)]),
        ("top", True, [1, 2], [(0, 3), (0, 2)], [(0, 1), (0, 0)]),
        ("bottom", False, [3, 1], [(2, 2), (2, 0)], [(2, 3), (2, 1)]),
        ("left", False, [1, 2], [(0, 0), (1, 0)], [(2, 0), None]),
        ("right", True, [2, 1, 3], [(1, 3), (2, 3), (0, 3)], [(1, 2), (2, 2), (0, 2)]),
    ],
)
def test_the_first_strokes_over_three_rows_of_four(edge, mirrored, places, first, second):
    strokes = Hands(first_edge=edge, mirrored=mirrored, places=places).plan(np.ones((3, 4), bool))
    assert [list(stroke.cells) for stroke in strokes[:2]] == [first, second]


@given(
    st.sampled_from(EDGES),
    st.booleans(),
    st.sets(st.integers(2, 12)).flatmap(lambda places: st.permutations([1, *places])),
    st.integers(1, 14),
    st.integers(1, 14),
    st.integers(0, 2**32),
)
def test_each_pick_is_made_once_by_the_hand_above_it(edge, mirrored, places, rows, columns, seed):
    pick = np.random.default_rng(seed).random((rows, columns)) < 0.7
    hands, picked = (
        Hands(first_edge=edge, mirrored=mirrored, places=places),
        np.zeros(pick.shape, int),
    )
    strokes = hands.plan(pick)
    for stroke in strokes:
        for hand, place in enumerate(places):
            if stroke.picks >> hand & 1:
                along = stroke.row - 1 if edge in ("top", "left") else -stroke.row
                across = -place - stroke.shift if mirrored else place + stroke.shift - 1
                picked[(along, across) if edge in ("top", "bottom") else (across, along)] += 1
    assert (picked == pick).all()
    assert [stroke[:3] for stroke in strokes] == [stroke[:3] for stroke in hands.plan(~pick)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hands": {"places": [0, 1, 2]}}, "counting from 1"),
        ({"hands": {"places": [1, 2, 2]}}, "a different place"),
        ({"hands": {"places": [1, 7]}}, "top edge has 6 cells"),
        ({"hands": {"mirored": True}}, "nearest valid key is 'mirrored'"),
        ({"tray": {"corners_px": [[0, 0], [60, 0], [60, 120], [0, 120]]}}, "needs image_px"),
        ({"tray": {"corners_px": [[0, 0], [1, 0], [1, 1], [0, 1]], "image_px": [9, 9]}}, "pixels"),
    ],
)
def test_a_faulty_config_names_its_cause(changes, cause):
    with pytest.raises(ValidationError, match=cause):
        tray_config(**changes)
