import csv
import shutil

import cv2
import numpy as np
import pypdfium2
import pytest

from helpers import MS, T0, rowsight, table, write_frames
from rowsight import shipped
from rowsight.camera import board
from rowsight.camera.calibration import Intrinsics
from rowsight.camera.ground import GroundProjection, Mount
from rowsight.motion import Pose
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.mark_sheet import write_sheet
from rowsight.weeding.water_run import WaterRun

LENS = Intrinsics(
    image_width=1296,
    image_height=966,
    camera_matrix=(1900, 0, 661, 0, 1900, 470, 0, 0, 1),
    distortion_coefficients=(-0.25, 0.12, 0.001, -0.0015, 0),
)
MOUNT = Mount(x_mm=281, y_mm=-14, height_mm=845, roll_deg=2, pitch_deg=-6, yaw_deg=3)
NIR_FROM_RGB = np.array([[1.007, 0.002, -7.1], [-0.002, 1.007, 2.4]])
BOARDS = [(0.37, 0, 0), (0.49, 0.15, 5), (0.5, -0.19, -10), (0.26, 0.14, 170), (0.25, -0.17, 85)]
PIXELS = np.moveaxis(np.mgrid[:966, :1296][::-1], 0, -1).astype(float)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The PDF, as a printer would draw it at 8 px/mm."""
    path = tmp_path_factory.mktemp("board") / "board.pdf"
    assert rowsight("calibrate", "board", "--out", path) == 0
    [sheet] = pypdfium2.PdfDocument(path)
    assert np.multiply(sheet.get_size(), 25.4 / 72) == pytest.approx([279, 210], abs=0.01)
    drawn = sheet.render(scale=8 * 25.4 / 72, grayscale=True).to_numpy().squeeze()
    return cv2.GaussianBlur(cv2.resize(drawn, (279 * 8, 210 * 8)), (0, 0), 2)


@pytest.fixture(scope="module")
def photos(page, tmp_path_factory):
    rng, truth = np.random.default_rng(0), GroundProjection(LENS, MOUNT)
    coarse = PIXELS[1::3, 1::3]
    in_rgb = coarse, cv2.transform(coarse, cv2.invertAffineTransform(NIR_FROM_RGB))
    grounds = [cv2.resize(truth.to_ground(pixels), (1296, 966)) @ [1, 1j] for pixels in in_rgb]

    def photo(ground, x, y, degrees):
        on_board = (ground - complex(x, y)) * np.exp(-1j * np.radians(degrees)) * 8000
        columns, rows = page.shape[1] / 2 - 0.5 - on_board.imag, len(page) / 2 - 0.5 - on_board.real
        image = cv2.remap(
            page, columns.astype("f4"), rows.astype("f4"), cv2.INTER_LINEAR, borderValue=90
        )
        light = 0.75 - 0.25 * PIXELS[..., 0] / 1296
        return (
            (cv2.GaussianBlur(image, (0, 0), 0.8) * light + rng.normal(12, 4, image.shape))
            .clip(0)
            .astype("u1")
        )

    pairs = [[photo(ground, *place) for ground in grounds] for place in BOARDS]
    return write_frames(
        tmp_path_factory.mktemp("photos"), [(np.dstack([a] * 3), b) for a, b in pairs]
    )


@pytest.fixture
def machine(tmp_path):
    return shutil.copy(shipped.CONFIGS / "machine.yaml", tmp_path / "robot.yaml")


def calibrate_ground(photos, machine, *options):
    return rowsight(
        "calibrate", "ground", photos, "--config", machine, "--board-x-mm", 370, *options
    )


def worst_error_mm(machine):
    camera, pixels = WeedingConfig.load(machine).camera, PIXELS[::35, ::37]
    found = GroundProjection(Intrinsics.load(camera.rgb.calibration), camera.mount).to_ground(
        pixels
    )
    return (
        1000
        * np.linalg.norm(found - GroundProjection(LENS, MOUNT).to_ground(pixels), axis=-1).max()
    )


def test_noisy_distorted_photos_give_the_ground_within_2_mm_and_align_nir(photos, machine):
    before = machine.read_text()
    assert calibrate_ground(photos, machine) == 0
    config = WeedingConfig.load(machine)
    print(f"worst {worst_error_mm(machine):.2f} mm, stated {config.calibration.ground_error_mm} mm")
    assert worst_error_mm(machine) <= config.calibration.ground_error_mm <= 2
    corners = np.array([[0, 0, 1], [1295, 965, 1]])
    assert corners @ np.transpose(config.camera.nir_from_rgb) == pytest.approx(
        corners @ NIR_FROM_RGB.T, abs=0.2
    )
    assert "# leave this out" in machine.read_text()
    assert machine.with_suffix(".yaml.bak").read_text() == before
    assert config.calibration.lacking() == [
        "the boom is not calibrated: run rowsight calibrate marks"
    ]


def test_one_photo_does_for_a_known_lens_and_not_for_an_unknown_one(
    photos, machine, tmp_path, capsys
):
    one = shutil.copytree(photos, tmp_path / "one", ignore=shutil.ignore_patterns("*[1-9].png"))
    before = machine.read_text()
    assert calibrate_ground(one, machine) == 1
    assert "add photos" in capsys.readouterr().err
    assert machine.read_text() == before
    (tmp_path / "lens.json").write_text(LENS.model_dump_json())
    machine.write_text(before.replace("rgb:\n", "rgb:\n    calibration: lens.json\n"))
    assert calibrate_ground(one, machine, "--keep-lens") == 0
    assert worst_error_mm(machine) < 2


def test_a_board_that_is_lifted_or_missing_is_named(photos, machine, tmp_path, capsys):
    folder = shutil.copytree(photos, tmp_path / "photos")
    for path in folder.glob("*/*3.png"):
        nearer = cv2.getRotationMatrix2D((648, 483), 0, 1.08)
        cv2.imwrite(path, cv2.warpAffine(cv2.imread(path), nearer, (1296, 966)))
    assert calibrate_ground(folder, machine) == 1
    assert "rgb_00003.png: its corners are" in capsys.readouterr().err
    cv2.imwrite(folder / "rgb/rgb_00000.png", np.zeros((966, 1296, 3), np.uint8))
    assert calibrate_ground(folder, machine) == 1
    assert "rgb_00000.png: the first photo must show the board" in capsys.readouterr().err


def test_the_printed_squares_have_their_stated_size(page):
    corners = board.find_corners(page)
    assert len(corners) == 54
    assert np.linalg.norm(corners[8] - corners[0]) / 8 == pytest.approx(8 * 25, abs=0.1)


TRUE_Y_MM = [-88, 61, 39, 11.5, -14, -36, -63, 86]  # the outer two are wired the wrong way round


@pytest.fixture
def sheet(tmp_path):
    """A water run on a slight curve, with odometry that counts 3 % too far, measured by tape."""
    run, rng, scale = WaterRun(8), np.random.default_rng(0), 0.97
    track = [Pose(T0, 0, 0, 0.004, 0.25, 0, 0.001)]
    pulses = []
    while not run.is_done:
        true = track[-1]
        place = complex(true.x, true.y) / scale * np.exp(2j) + 50
        odom = Pose(true.stamp_ns, place.real, place.imag, true.yaw + 2, true.forward_m_s / scale)
        pulses += filter(None, [run.add(odom, true.stamp_ns + 3 * MS)])
        speed = min(true.forward_m_s + 0.02, 0.25 if len(run.marks) < 8 else 0.9)
        ahead = true.predicted(true.stamp_ns + 20 * MS)
        track.append(Pose(ahead.stamp_ns, ahead.x, ahead.y, ahead.yaw, speed, 0, 0.001))
    write_sheet(tmp_path / "marks.csv", run.marks)

    def landing(nozzle, stamp_ns, along_mm):
        pose = track[min((stamp_ns - T0) // (20 * MS), len(track) - 1)].predicted(stamp_ns)
        return 1000 * pose.to_odom(complex(-123 + along_mm, TRUE_Y_MM[nozzle]) / 1000)

    rows = table(tmp_path / "marks.csv")
    for row, (nozzle, open_ns, close_ns) in zip(rows, pulses, strict=True):
        start, end = landing(nozzle, open_ns + 42 * MS, -7), landing(nozzle, close_ns + 17 * MS, 7)
        taped = rng.normal([start.real, end.real, (start + end).imag / 2], 0.7).round(1)
        row.update(zip(("start_mm", "end_mm", "left_mm"), map(str, taped), strict=True))
    return rows


def calibrate_marks(rows, machine, encoding="utf-8", **dialect):
    with (path := machine.with_name("marks.csv")).open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return rowsight("calibrate", "marks", path, "--config", machine)


def test_marks_give_nozzle_order_and_offsets_lags_and_odometry_scale(sheet, machine):
    assert calibrate_marks(sheet, machine) == 0
    config = WeedingConfig.load(machine)
    boom = config.boom
    assert boom.nozzles_y_mm == pytest.approx(TRUE_Y_MM, abs=2)
    assert (boom.x_mm, boom.spray_length_mm) == pytest.approx((-123, 14), abs=2)
    assert (boom.open_lag_ms, boom.close_lag_ms) == pytest.approx((42, 17), abs=3)
    assert config.odometry.scale == pytest.approx(0.97, abs=0.001)
    assert 0.5 < config.calibration.boom_error_mm < 3

    german = [{key: text.replace(".", ",") for key, text in row.items()} for row in sheet]
    assert calibrate_marks(german, machine, "utf-8-sig", delimiter=";") == 0
    assert WeedingConfig.load(machine) == config


@pytest.mark.parametrize(
    ("rows", "change", "cause"),
    [
        ([4], {"left_mm": ""}, "mark 5: left_mm is ''"),
        ([4], {"end_mm": "1.234"}, "mark 5: end_mm is"),
        ([7], dict.fromkeys(("start_mm", "end_mm", "left_mm"), ""), "check nozzle 7"),
        (range(8, 14), dict.fromkeys(("start_mm", "end_mm", "left_mm"), ""), "fast ones"),
    ],
)
def test_a_faulty_sheet_is_explained_and_changes_nothing(
    sheet, machine, capsys, rows, change, cause
):
    before = machine.read_text()
    for row in rows:
        sheet[row].update(change)
    assert calibrate_marks(sheet, machine) == 1
    assert cause in capsys.readouterr().err
    assert machine.read_text() == before
