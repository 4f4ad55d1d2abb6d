import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import raw_image
from rowsight import messages
from rowsight.camera.decoding import BadImageError, ImageDecoder

RED = np.full((16, 24, 3), (200, 40, 20), np.uint8)


def decode(message, colour=True, **options):
    return ImageDecoder(colour=colour, **options).decode(message)


def compressed(pixels, suffix, described):
    data = cv2.imencode(suffix, pixels)[1]
    return messages.build("sensor_msgs/msg/CompressedImage", format=described, data=data)


def mosaic(pattern):
    cell = np.array([RED[0, 0, "rgb".index(letter)] for letter in pattern]).reshape(2, 2)
    return np.tile(cell, (8, 12))


@given(
    st.integers(1, 9),
    st.integers(1, 9),
    st.integers(0, 7),
    st.sampled_from(["mono8", "rgb8", "mono16", "rgb16"]),
    st.sampled_from("<>"),
)
def test_padding_and_byte_order_change_no_pixel(height, width, padding, encoding, order):
    colour = encoding.startswith("rgb")
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3)[: 2 + colour], np.uint8)
    sent = (pixels.astype(int) << 8).astype(f"{order}u2") if "16" in encoding else pixels
    assert np.array_equal(decode(raw_image(sent, encoding, padding), colour), pixels)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("shifted", [False, True])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_deep_images_equal_the_8_bit_frame(bits, shifted, order):
    rng = np.random.default_rng(bits)
    pixels = rng.integers(20, 130, (20, 30), np.uint8)
    deep = pixels.astype(int) << bits - 8 | rng.integers(0, 2 ** (bits - 8), pixels.shape)
    deep = (deep << (16 - bits) * shifted).astype(f"{order}u2")
    assert np.array_equal(decode(raw_image(deep, "mono16"), colour=False), pixels)


def test_a_dark_frame_keeps_its_streams_depth():
    decoder = ImageDecoder(colour=False)
    decoder.decode(raw_image(np.full((4, 4), 3001, np.uint16), "mono16"))
    dark = raw_image(np.full((4, 4), 321, np.uint16), "mono16")
    assert decoder.decode(dark)[0, 0] == decode(dark, colour=False, bits=12)[0, 0] == 20


def red_messages():
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        yield raw_image(mosaic(pattern), f"bayer_{pattern}8")
        yield raw_image(mosaic(pattern).astype(np.uint16) * 257, f"bayer_{pattern}16")
        yield compressed(mosaic(pattern), ".png", f"bayer_{pattern}8; png compressed ")
    bgr = RED[..., ::-1]
    yield from (raw_image(RED, "rgb8"), raw_image(bgr, "bgr8"), raw_image(bgr, "8UC3"))
    yield raw_image(np.dstack([RED, RED[..., 0]]), "rgba8")
    yield raw_image(np.dstack([bgr, RED[..., 0]]).astype(np.uint16) * 257, "bgra16")
    y, u, v = 89, 96, 200  # RED in BT.601
    for order, names in (((u, y, v, y), "yuv422 uyvy"), ((y, u, y, v), "yuv422_yuy2 yuyv")):
        packed = np.tile(np.uint8(order), (16, 12)).reshape(16, 24, 2)
        yield from (raw_image(packed, name) for name in names.split())
    yield compressed(bgr, ".jpg", "rgb8; jpeg compressed bgr8")
    yield compressed(RED, ".png", "rgb8; png compressed rgb8")
    yield compressed(bgr, ".jpg", "jpeg")


@pytest.mark.parametrize(
    "message", list(red_messages()), ids=lambda m: getattr(m, "encoding", None) or m.format
)
def test_a_red_patch_stays_red(message):
    assert np.abs(decode(message)[2:-2, 2:-2].astype(int) - RED[0, 0]).max() <= 4


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw_image(RED, "rgb8", data=[]), "buffer has 0 bytes"),
        (raw_image(RED, "rgb8", data=RED.ravel()[:-1]), "buffer has 1151 bytes"),
        (raw_image(RED, "rgb8", step=24), "step is 24"),
        (raw_image(RED, "32FC1"), "unknown encoding '32FC1'"),
        (raw_image(RED, "rgb8", height=0), "24x0"),
        (raw_image(RED, "rgb8", height=2**20, width=2**20), "limit"),
        (raw_image(RED[..., 0], "mono8"), "swapped"),
        (raw_image(RED[:, :23, :2], "yuv422"), "23 pixels wide"),
        (messages.build("sensor_msgs/msg/CompressedImage", format="jpeg"), "damaged"),
        (messages.build("sensor_msgs/msg/CompressedImage", format="h264", data=[1] * 99), "h264"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(message, cause):
    with pytest.raises(BadImageError, match=cause):
        decode(message)
