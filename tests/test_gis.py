import json

import numpy as np
import pytest
import rasterio
import rasterio.warp
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from shapely.geometry import shape

from bench import Bench, Disc
from helpers import config, config_file, rowsight, summary
from rowsight import RowsightError
from rowsight.reports.density import DensityTiles
from rowsight.reports.geojson import GrowingGeoJson, mend
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.simulation.true_masks import TrueMasks
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import Arm, Fix
from rowsight.workflows.simulate.weeding import simulate

EARTH = Geod(ellps="WGS84")
DRIVE = Drive(7, 1, heading_deg=123, rate_hz=8, noisy=True)
ZONE = shapely.box(-71.3, -35.4001, -71.29999, -35.3999)  # 0.9 m from west to east


def features(path):
    return json.loads(path.read_text())["features"]


def zone_file(folder, content):
    (folder / "zones.geojson").write_text(json.dumps(content), encoding="utf-8-sig")
    return str(folder / "zones.geojson")


def test_maps_put_weeds_and_spray_where_they_are_on_the_earth(robot, tmp_path):
    machine = config(gnss={"x_mm": -700, "y_mm": 300})
    result = simulate(machine, TrueMasks(), DRIVE, tmp_path, robot.ground)
    on_earth = SimulatedRobot(machine, DRIVE, robot.ground).to_lon_lat
    true = np.array(
        [
            on_earth(complex(plant.x_m + lap * robot.ground.length_m, plant.y_m))
            for plant in robot.ground.plants
            for lap in (0, 1)
        ]
    )
    weeds = features(tmp_path / "maps/weeds.geojson")
    assert len(weeds) == result["plants"]["weed"] > 100
    off_m = [
        EARTH.inv(*np.broadcast_to(weed["geometry"]["coordinates"], true.shape).T, *true.T)[2].min()
        for weed in weeds
    ]
    assert np.median(off_m) < 0.02

    patches = [shape(patch["geometry"]) for patch in features(tmp_path / "maps/applied.geojson")]
    assert all(patch.is_valid and patch.exterior.is_ccw for patch in patches)
    area_m2 = sum(EARTH.geometry_area_perimeter(patch)[0] for patch in patches)
    assert area_m2 == pytest.approx(result["ground_sprayed"] * 0.45 * 6.8, rel=0.1)
    sprayed = [shape(w["geometry"]) for w in weeds if w["properties"]["outcome"] == "sprayed"]
    assert shapely.dwithin(sprayed, shapely.union_all(patches), 3e-7).mean() > 0.95

    counted = seen_m2 = 0
    for path in tmp_path.glob("maps/*.tif"):
        with rasterio.open(path) as tile:
            density, area = tile.read(masked=True)
            places = tile.xy(*np.nonzero(area))
            cells = np.transpose(rasterio.warp.transform(tile.crs, "EPSG:4326", *places))
        assert np.abs(cells - true.mean(axis=0)).max() < 1e-4
        counted, seen_m2 = counted + (density * np.maximum(area, 0.1)).sum(), seen_m2 + area.sum()
    assert counted == pytest.approx(len(weeds), abs=2)
    assert seen_m2 == pytest.approx(0.52 * 7.3, rel=0.1)


def test_nothing_is_applied_in_a_no_spray_zone(robot, tmp_path):
    feature = {"type": "Feature", "properties": {}, "geometry": ZONE.__geo_interface__}
    zones = zone_file(tmp_path, {"type": "FeatureCollection", "features": [feature]})
    machine = config(gnss={"no_spray_zones": zones, "zone_margin_m": 0.2})
    result = simulate(machine, TrueMasks(), DRIVE, tmp_path, robot.ground)
    patches = [shape(patch["geometry"]) for patch in features(tmp_path / "maps/applied.geojson")]
    assert not shapely.dwithin(patches, ZONE, 0.2 / 111_000).any()
    assert {patch.centroid.x < ZONE.bounds[0] for patch in patches} == {True, False}
    assert result["weeds"]["no_spray_zone"] > 10


@pytest.mark.parametrize(
    ("latitude", "longitude", "fault"),
    [(-35.4, -71.301, "GNSS fix for 500"), (-71.3, -35.4, "swapped")],
)
def test_with_zones_a_machine_needs_to_know_where_it_is(tmp_path, latitude, longitude, fault):
    zones = zone_file(tmp_path, ZONE.__geo_interface__)
    bench = Bench([Disc("weed", 0.4, 0)], gnss={"no_spray_zones": zones, "timeout_ms": 500})
    assert (bench.drive(1.5).controller.state, bench.pulses) == ("no_gnss", [])
    for step in range(8):
        bench.drive(0.2).send(Fix(bench.now, latitude + step * 9e-7, longitude, 0.02))
    assert fault in bench.drive(0.6).controller.interlock.fault
    assert bench.send(Arm(True)).state == "no_gnss"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (shapely.box(500_000, 5_600_000, 500_100, 5_600_100).__geo_interface__, "WGS 84"),
        (ZONE.__geo_interface__ | {"crs": {"properties": {"name": "EPSG:4314"}}}, "WGS 84"),
        ({"type": "FeatureCollection", "features": []}, "holds no zone"),
        ({"type": "Polygon", "coordinates": [[1, 2]]}, "not valid GeoJSON"),
        ([], "not valid GeoJSON"),
    ],
)
def test_a_faulty_zone_file_is_refused(tmp_path, content, cause):
    zone_file(tmp_path, content)
    with pytest.raises(RowsightError, match=f"zones.geojson: .*{cause}"):
        WeedingConfig.load(config_file(tmp_path, gnss={"no_spray_zones": "zones.geojson"}))


def test_a_users_files_among_the_maps_are_never_replaced(tmp_path):
    options = ("--seconds", 0.2, "--true-masks", "--config", config_file(tmp_path, gnss={}))
    assert rowsight("simulate", "weeding", *options, "--out", tmp_path) == 0
    assert "the maps are empty" in summary(tmp_path)["warnings"][0]
    (tmp_path / "maps/farm.qgz").touch()
    assert rowsight("simulate", "weeding", *options, "--out", tmp_path) == 1
    assert (tmp_path / "maps/farm.qgz").exists()


@given(st.integers(1, 300), st.booleans())
def test_a_file_torn_anywhere_in_its_last_addition_keeps_what_came_before(
    tmp_path_factory, lost, zeroed
):
    path = tmp_path_factory.mktemp("torn") / "weeds.geojson"
    growing, point = GrowingGeoJson(path), {"type": "Point", "coordinates": [7, 50]}
    for _ in range(2):
        growing.extend((point, {"n": n}) for n in range(4))
        assert len(features(path)) == growing.count
    path.write_bytes(path.read_bytes()[:-lost] + bytes(lost * zeroed))
    mend(path)
    assert len(features(path)) >= 4


def test_density_adds_up_when_the_robot_returns_to_a_tile_that_left_memory(tmp_path):
    tiles = DensityTiles(tmp_path)
    for east in [0, *range(256, 2048, 256), 0]:
        here = np.array([512_000 + east + 5_632_000j])
        tiles.add(32632, here.repeat(3), here, 0.25)
        tiles.save()
    with rasterio.open(tmp_path / "weed_density_32632_512000_5632000.tif") as tile:
        assert next(tile.sample([(512_000.5, 5_632_000.5)])).tolist() == [12, 0.5]
