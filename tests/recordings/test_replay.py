import shutil
from pathlib import Path

import cv2
import pytest
from rosbags.convert.converter import convert
from rosbags.highlevel import AnyReader

from helpers import (
    FROM_TF,
    INPUTS,
    MS,
    T0,
    bag_of,
    config_file,
    demo_transforms,
    rowsight,
    summary,
    table,
)
from rowsight import messages
from rowsight.camera.decoding import ImageDecoder
from rowsight.recordings.bags import Bag

CAMERA = {"timeout_ms": 500}
FRAMES = 12


def replay(bag, folder, **changes):
    path = config_file(folder, **{"camera": CAMERA} | changes)
    return rowsight("replay", bag, "--config", path, "--out", folder / "out")


def restamped(received, shift_ns):
    stamp = received.message.header.stamp
    header = messages.build(
        "std_msgs/msg/Header", stamp=messages.time(stamp.sec * 10**9 + stamp.nanosec + shift_ns)
    )
    message = type(received.message)(**vars(received.message) | {"header": header})
    return received._replace(message=message)


@pytest.fixture(scope="module")
def bags(drive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    mcap = bag_of(drive, folder / "mcap")
    for name in ("sqlite3", "ros1.bag"):
        convert([mcap], folder / name, "sqlite3", 8, None, "file", None, None, (), (), (), ())
    return folder


@pytest.fixture(scope="module")
def reference(bags):
    assert replay(bags / "mcap", bags) == 0
    return bags / "out"


def test_a_replay_writes_its_summary_report_and_bag(reference):
    result = summary(reference)
    assert (result["frames"], result["mapped"], result["warnings"]) == (FRAMES, FRAMES, [])
    assert result["pulses"] == len(table(reference / "commands.csv")) > 3
    assert sum(result["plants"].values()) == len(table(reference / "plants.csv"))
    assert 0.9 < result["herbicide_saved"] < 1
    page = (reference / "report.html").read_text()
    assert page.count("data:image/") == 7
    assert "http" not in page.split("data:image")[0]
    with AnyReader([reference / "output"]) as bag:
        names = {"commands", "mask", "plants", "weed_map"}
        assert set(bag.topics) == {f"/replay/weeding/{name}" for name in names}
        read = [bag.deserialize(data, link.msgtype) for link, _, data in bag.messages()]
    assert any(getattr(message, "pulses", None) for message in read)


@pytest.mark.parametrize("name", ["sqlite3", "ros1.bag", "mcap/mcap.mcap"])
def test_every_format_gives_the_same_commands(bags, reference, tmp_path, name):
    assert replay(bags / name, tmp_path) == 0
    assert table(tmp_path / "out/commands.csv") == table(reference / "commands.csv")


def test_a_ros_1_bags_messages_can_be_published_on_ros_2(bags):
    def published(name):
        read = Bag(bags / name).read(INPUTS)
        return sorted((m.role, messages.serialize(messages.as_ros_2(m.message))) for m in read)

    assert published("ros1.bag") == published("mcap")


@pytest.mark.parametrize("name", ["mcap", "sqlite3", "ros1.bag"])
def test_a_truncated_bag_gives_the_frames_before_the_damage(bags, tmp_path, name):
    copy = (shutil.copy if name == "ros1.bag" else shutil.copytree)(bags / name, tmp_path / name)
    file = max([*copy.glob("*"), copy], key=lambda path: path.stat().st_size)
    with file.open("r+b") as cut:
        cut.truncate(round(file.stat().st_size * 0.62))
    assert replay(copy, tmp_path) == 0
    assert summary(tmp_path / "out")["mapped"] in (6, 7)
    assert "truncated" in summary(tmp_path / "out")["warnings"][0]


def test_a_missing_topic_is_an_error_that_lists_the_bags_topics(bags, tmp_path, capsys):
    assert replay(bags / "mcap", tmp_path, odometry={"topic": "/wheels"}) == 1
    error = capsys.readouterr().err
    assert all(topic in error for topic in ("/wheels", "/odom", "/camera/nir/image_raw"))
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.txt", "a.jsonl"])
def test_a_file_that_is_no_recording_is_named(tmp_path, capsys, name):
    (tmp_path / name).write_text("notes")
    assert replay(tmp_path / name, tmp_path) == 1
    assert name in capsys.readouterr().err


def test_a_users_folder_is_never_replaced(bags, tmp_path):
    (tmp_path / "out/output").mkdir(parents=True)
    (tmp_path / "out/output/thesis.txt").touch()
    assert replay(bags / "mcap", tmp_path) == 1
    assert (tmp_path / "out/output/thesis.txt").exists()


def test_names_stay_text_in_the_report_and_a_rerun_replaces_its_own_files(drive, tmp_path):
    bag = bag_of(drive[:30], tmp_path / "<img src=x>")
    assert replay(bag, tmp_path) == replay(bag, tmp_path) == 0
    assert "<img src=x>" not in (tmp_path / "out/report.html").read_text()


def test_bad_and_lost_frames_are_counted_by_cause(drive, tmp_path):
    rgb, nir = ([m for m in drive if m.role == role] for role in ("rgb", "nir"))
    short = restamped(rgb[2], 0)
    short.message.data = short.message.data[:1000]
    changes = {id(rgb[2]): short, id(nir[5]): None, id(nir[6]): None}
    sent = [changed for m in drive if (changed := changes.get(id(m), m))]
    assert replay(bag_of(sent, tmp_path / "bag"), tmp_path) == 0
    result = summary(tmp_path / "out")
    assert (result["skipped"]["bad_image"], result["skipped"]["unpaired"]) == (1, 2)
    assert result["mapped"] == FRAMES - 3
    assert "/camera/rgb/image_raw: the buffer has 1000 bytes" in result["warnings"][0]


@pytest.mark.parametrize("role", ["nir", "odometry"])
def test_a_topic_on_another_clock_is_named(drive, tmp_path, role):
    sent = [restamped(m, -3600_000 * MS) if m.role == role else m for m in drive]
    assert replay(bag_of(sent, tmp_path / "bag"), tmp_path) == 0
    result = summary(tmp_path / "out")
    assert (result["mapped"], result["pulses"]) == (0, 0)
    assert f"{INPUTS[role].topic}: stamped by another clock" in result["warnings"][0]


def test_the_recorders_own_clock_and_delay_do_not_matter(drive, reference, tmp_path):
    delays = {"rgb": 80 * MS, "nir": 15 * MS}
    sent = [m._replace(arrival_ns=m.arrival_ns + 10**15 + delays.get(m.role, 0)) for m in drive]
    assert replay(bag_of(sorted(sent, key=lambda m: m.arrival_ns), tmp_path / "b"), tmp_path) == 0
    assert summary(tmp_path / "out")["warnings"] == []
    assert table(tmp_path / "out/commands.csv") == table(reference / "commands.csv")


def test_a_looping_bag_is_mapped_twice_and_sprayed_once(drive, reference, tmp_path):
    again = [m._replace(arrival_ns=m.arrival_ns + 2000 * MS) for m in drive]
    assert replay(bag_of(drive + again, tmp_path / "bag"), tmp_path) == 0
    result, once = summary(tmp_path / "out"), summary(reference)
    assert (result["mapped"], result["pulses"]) == (2 * FRAMES, once["pulses"])
    assert result["plants"]["crop"] == 2 * once["plants"]["crop"]
    assert "disarmed because time jumped back" in result["warnings"]


def test_compressed_images_replay_like_raw_ones(drive, reference, tmp_path):
    def compress(received):
        if received.role != "nir":
            return received
        image = received.message
        data = cv2.imencode(".png", image.data.reshape(image.height, -1))[1]
        packed = messages.build("sensor_msgs/msg/CompressedImage", format="png", data=data)
        packed.header = image.header
        return received._replace(message=packed)

    assert replay(bag_of(map(compress, drive), tmp_path / "bag"), tmp_path) == 0
    assert table(tmp_path / "out/commands.csv") == table(reference / "commands.csv")


def test_a_gap_in_the_frames_disarms_the_replay_unless_it_is_told_to_rearm(
    drive, reference, tmp_path
):
    kept = [m for m in drive if m.role == "odometry" or not 100 * MS < m.arrival_ns - T0 < 800 * MS]
    assert replay(bag := bag_of(kept, tmp_path / "bag"), tmp_path) == 0
    result = summary(tmp_path / "out")
    assert result["warnings"] == ["disarmed because no fresh frame for 500 ms"]
    assert all(int(p["close_ns"]) <= T0 + 500 * MS for p in table(tmp_path / "out/commands.csv"))
    assert result["weeds"]["disarmed"] > 0
    again = ("--config", tmp_path / "machine.yaml", "--out", tmp_path / "out", "--rearm")
    assert rowsight("replay", bag, *again) == 0
    assert summary(tmp_path / "out")["pulses"] > result["pulses"]


def test_a_recorded_emergency_stop_disarms_the_replay(drive, tmp_path):
    pressed = drive[20]._replace(
        role="stop", message=messages.build("std_msgs/msg/Bool", data=True)
    )
    assert replay(bag_of([*drive[:20], pressed, *drive[20:]], tmp_path / "bag"), tmp_path) == 0
    assert summary(tmp_path / "out")["pulses"] == 0
    assert "emergency stop" in summary(tmp_path / "out")["warnings"][0]


def test_a_mount_from_tf_static_gives_the_same_commands(drive, reference, tmp_path, capsys):
    camera = CAMERA | {"mount": None, "mount_from_tf": FROM_TF}
    bag = bag_of(
        [drive[0]._replace(role="tf", message=demo_transforms()), *drive], tmp_path / "bag"
    )
    assert replay(bag, tmp_path, camera=camera) == 0
    assert table(tmp_path / "out/commands.csv") == table(reference / "commands.csv")
    camera["mount_from_tf"] = FROM_TF | {"optical_frame": "camera"}
    assert replay(bag, tmp_path, camera=camera) == 0
    assert summary(tmp_path / "out")["skipped"]["no_calibration"] == FRAMES
    assert "is it the optical frame?" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("roles", "spoil", "cause"),
    [
        (["rgb", "nir"], lambda image: image // 8, "dark"),
        (["nir"], lambda image: image * 0, "dark"),
        (["rgb", "nir"], lambda image: cv2.multiply(image, image), "saturated"),
        (["rgb", "nir"], lambda image: cv2.blur(image, (501, 501)) + (image & 3), "lens covered"),
        (["rgb"], lambda image: image[..., 1], "swapped"),
        (["rgb"], lambda image: image[..., [1, 1, 1]], "swapped"),
    ],
)
def test_a_blind_camera_sprays_nothing_and_is_explained(drive, tmp_path, roles, spoil, cause):
    def spoilt(received):
        image = ImageDecoder(colour=received.role == "rgb").decode(received.message)
        return received._replace(message=messages.image(spoil(image), received.arrival_ns))

    sent = [spoilt(m) if m.role in roles else m for m in drive[:70]]
    assert replay(bag_of(sent, tmp_path / "bag"), tmp_path) == 0
    result = summary(tmp_path / "out")
    assert (result["mapped"], result["pulses"]) == (0, 0)
    assert cause in result["warnings"][0]


def test_files_of_version_0_1_still_open(tmp_path):
    released = Path(__file__).parents[1] / "released"
    options = ("--config", released / "config-1.yaml", "--out", tmp_path)
    assert rowsight("replay", released / "events-1.jsonl", *options) == 0
    result = summary(tmp_path)
    assert (result["mapped"], result["plants"]["crop"], result["warnings"]) == (8, 1, [])


def test_a_latency_longer_than_the_lead_sprays_nothing(bags, tmp_path):
    changes = {"replay": {"latency_ms": 1000}, "camera": {"timeout_ms": 2000}}
    assert replay(bags / "mcap", tmp_path, **changes) == 0
    result = summary(tmp_path / "out")
    assert (result["mapped"], result["pulses"]) == (FRAMES, 0)
    assert result["weeds"]["too_late"] > 0
