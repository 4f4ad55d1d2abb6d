import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import Bench, Disc
from helpers import MS, POINT_TOOL, T0, config
from rowsight import Segmenter, messages
from rowsight.simulation.camera import JAI
from rowsight.simulation.true_masks import TrueMasks
from rowsight.weeding.events import Arm
from rowsight.weeding.intake import FramePair, Geometry
from rowsight.weeding.perception import FrameError, Perception


def outcomes(bench):
    return [plant.outcome for plant in bench.finish().mapped if plant.kind != "crop"]


def test_bare_ground_is_not_sprayed():
    assert Bench([]).drive(2).pulses == []


@pytest.mark.parametrize("speed", [0.2, 0.5, 2.0])
@pytest.mark.parametrize(("open_lag", "close_lag"), [(0, 0), (25, 20), (80, 30), (30, 35)])
def test_spray_starts_and_ends_at_the_weed_whatever_the_lags(speed, open_lag, close_lag):
    weed, lags = Disc("weed", 0.5, 0.0125, 0.012), {"open_lag_ms": open_lag}
    bench = Bench([weed], speed, boom=lags | {"close_lag_ms": close_lag, "min_pulse_ms": 2})
    [pulse] = [pulse for pulse in bench.drive(0.8 / speed).pulses if pulse.nozzle == 8]
    start = (pulse.open_ns + open_lag * MS - T0) / 1e9 * speed - 0.1
    end = (pulse.close_ns + close_lag * MS - T0) / 1e9 * speed - 0.1
    assert (start, end) == pytest.approx((0.485, 0.515), abs=0.004)


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_no_crop_is_ever_within_the_margin_and_free_weeds_are_hit(seed):
    rng = np.random.default_rng(seed)
    speed, margin = rng.uniform(0.3, 1.5), rng.uniform(0, 30)
    boom = {
        "open_lag_ms": rng.uniform(0, 60),
        "close_lag_ms": rng.uniform(0, 60),
        "min_pulse_ms": rng.uniform(2, 20),
        "spray_length_mm": rng.uniform(0, 30),
        "crop_margin_mm": margin,
    }
    kinds = ["crop"] * 4 + ["uncertain"] + ["weed"] * 25
    plants = [Disc(k, *rng.uniform((0.35, -0.15, 0.005), (0.9, 0.15, 0.02))) for k in kinds]
    turn = speed * rng.uniform(-0.1, 0.1)
    bench = Bench(plants, speed, turn, rng.uniform(-4, 4), boom=boom).drive(1.2 / speed).finish()

    protected = plants[:5]
    assert min(bench.gap(plant) for plant in protected) >= margin / 1000
    room = margin / 1000 + 0.06 + speed * 0.08
    for weed in plants[5:]:
        if all(abs(weed.centre - p.centre) > p.radius + room for p in protected):
            assert bench.gap(weed) < 0
    for nozzle in range(18):
        own = [pulse for pulse in bench.pulses if pulse.nozzle == nozzle]
        assert all(
            b.open_ns - a.close_ns >= boom["min_pulse_ms"] * MS - 1 for a, b in pairwise(own)
        )


def test_the_same_weeds_are_treated_at_any_heading():
    plants = [Disc("crop", 0.5, 0.1, 0.03), Disc("weed", 0.5, 0.06), Disc("weed", 0.6, -0.1)]
    for heading in (0, math.pi / 2, math.pi, -2.3):
        bench = Bench(plants, heading=heading).drive(2)
        assert [bench.hit(plant) for plant in plants] == [False, False, True]


@pytest.mark.parametrize(
    ("plants", "changes", "expected"),
    [
        ([Disc("weed", 0.5, 0)], {}, "sprayed"),
        (
            [Disc("weed", 0.5, 0), Disc("crop", 0.5, 0.02)],
            {"boom": {"crop_margin_mm": 40}},
            "near_crop",
        ),
        ([Disc("weed", 0.5, 0)], {"map": {"min_weed_area_mm2": 500}}, "too_small"),
        ([Disc("uncertain", 0.5, 0)], {}, "uncertain"),
        (
            [Disc("weed", 0.5, 0)],
            {"point_tool": POINT_TOOL | {"reach_y_mm": [50, 90]}},
            "out_of_reach",
        ),
        ([Disc("weed", 0.5, 0.25)], {}, "out_of_reach"),
        ([Disc("weed", 0.6, 0)], {"speed": 2, "boom": {"open_lag_ms": 300}}, "too_late"),
        ([Disc("weed", 0.5, 0)], {"boom": {"min_speed_m_s": 1}}, "too_slow"),
    ],
)
def test_each_weed_gets_its_outcome(plants, changes, expected):
    bench = Bench(plants, **changes).drive(1.6)
    assert outcomes(bench) == [expected]
    assert bool(bench.pulses) == (expected == "sprayed")


def test_a_weed_beside_a_doubtful_leaf_or_passed_disarmed_says_so():
    doubt = Bench([Disc("weed", 0.5, 0.0125), Disc("uncertain", 0.5, 0.025)]).drive(1.6)
    assert outcomes(doubt) == ["uncertain"] * 2
    idle = Bench([Disc("weed", 0.5, 0)])
    idle.send(Arm(False))
    assert outcomes(idle.drive(1.6)) == ["disarmed"]


def test_a_weed_that_slow_valves_cannot_reach_in_time_is_never_fired_at_late():
    weed = Disc("weed", 0.8, 0.0125)
    hits = []
    for lag_ms in range(150, 300, 10):
        bench = Bench([weed], 2, boom={"open_lag_ms": lag_ms, "close_lag_ms": lag_ms}).drive(0.8)
        hits.append(outcomes(bench) == ["sprayed"])
        assert (
            bench.hit(weed)
            if hits[-1]
            else (bench.pulses, bench.mapped[0].outcome) == ([], "too_late")
        )
    assert hits[0]
    assert not hits[-1]


def test_the_margin_grows_with_speed():
    patch = [Disc("weed", x, 0.0125) for x in np.arange(0.4, 0.9, 0.012)]
    crop = Disc("crop", 0.65, 0.0125, 0.015)
    slow, fast = (Bench([*patch, crop], v).drive(1.2 / v).gap(crop) for v in (0.2, 2))
    assert 0.015 < slow < 0.03
    assert fast - slow == pytest.approx(0.018, abs=0.004)


@pytest.mark.parametrize(
    ("kind", "radius", "hit"),
    [("uncertain", 0.003, True), ("uncertain", 0.006, False), ("crop", 0.003, False)],
)
def test_a_speck_of_doubt_may_be_taken_for_soil_but_never_a_sure_crop(kind, radius, hit):
    weed, speck = Disc("weed", 0.5, 0.0125), Disc(kind, 0.5, 0.028, radius)
    assert Bench([weed, speck], map={"min_doubt_area_mm2": 60}).drive(1.6).hit(weed) == hit


def test_ground_under_a_blind_spot_of_the_camera_is_unseen(scene):
    rgb, nir = scene[0].copy(), scene[1]
    rgb[:200, :300] = 255
    machine = config()
    pair = FramePair(T0, messages.image(rgb, T0), messages.image(nir, T0))
    geometry = Geometry(machine.camera.mount, {"rgb": JAI})
    seen = Perception(machine, TrueMasks()).observe(pair, geometry).observation.layers[..., 0] > 0
    assert not seen[-55:, -35:].any()
    assert seen[5:-70, 5:-5].all()


def test_a_red_band_camera_serves_a_model_that_reads_no_more_unless_it_is_swapped(scene):
    machine, red, nir = config(), scene[0][..., 0], scene[1]
    perception = Perception(machine, Segmenter.load("vegetation"))

    def observe(first, second):
        images = messages.image(np.dstack([first] * 3), T0), messages.image(second.copy(), T0)
        return perception.observe(
            FramePair(T0, *images), Geometry(machine.camera.mount, {"rgb": JAI})
        )

    assert observe(red, nir).segmentation.plants.any()
    with pytest.raises(FrameError, match="swapped"):
        observe(nir, red)


def test_unseen_ground_counts_as_crop():
    weed = Disc("weed", 0.5, 0.262)
    assert Bench([weed], boom={"nozzles_y_mm": [262]}).drive(2).pulses == []


def test_a_long_weed_patch_gets_one_unbroken_pulse():
    patch = [Disc("weed", x, 0.0125) for x in np.arange(0.4, 0.9, 0.012)]
    assert [pulse.nozzle for pulse in Bench(patch).drive(2.5).pulses] == [8]


def test_one_wrong_frame_does_not_get_a_crop_sprayed():
    beet = Disc("crop", 0.5, 0, 0.03)
    bench = Bench([beet]).drive(0.54)
    beet.kind = "weed"
    bench.drive(0.06)
    beet.kind = "crop"
    assert bench.drive(1.5).pulses == []


def test_a_plant_keeps_one_id_and_is_measured_whole():
    leaves = [Disc("crop", 0.6 + dx, 0.05, 0.015) for dx in (-0.018, 0.018)]
    bench, ids = Bench(leaves, heading=1.0), set()
    for _ in range(60):
        ids |= bench.drive(0.06).controller.tracker.plants.keys()
    assert not bench.controller.tracker.plants
    [plant] = bench.mapped
    assert ids == {plant.id}
    expected = complex(-302.3, 439.8) + complex(0.6, 0.05) * np.exp(1j)
    assert abs(complex(plant.x_m, plant.y_m) - expected) < 0.002
    assert plant.area_mm2 == pytest.approx(2 * math.pi * 15**2, rel=0.05)
    assert plant.confidence == pytest.approx(0.99, abs=0.01)
