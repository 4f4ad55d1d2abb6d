"""Against the real cv_bridge. `make test-robot` runs this where it is, beside numpy 1."""

from types import SimpleNamespace

import numpy as np
import pytest

from helpers import raw_image
from rowsight import messages
from rowsight.camera.decoding import ImageDecoder, decode_depth

cv_bridge = pytest.importorskip("cv_bridge", reason="cv_bridge comes with ROS: make test-robot")
BRIDGE = cv_bridge.CvBridge()

CHANNELS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
CHANNELS |= {f"bayer_{pattern}": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}


def noise(channels, dtype=np.uint8):
    pixels = np.random.default_rng(0).integers(256, size=(18, 26, channels)).squeeze()
    return (pixels * (np.iinfo(dtype).max // 255)).astype(dtype)


def bridged(message, encoding="passthrough"):
    """cv_bridge takes the pixels as bytes."""
    fields = vars(message) | {"data": bytes(message.data)}
    return BRIDGE.imgmsg_to_cv2(SimpleNamespace(**fields), encoding)


def decoded(message):
    return ImageDecoder(colour=not message.encoding.startswith("mono")).decode(message)


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("layout", CHANNELS)
def test_rowsight_decodes_as_cv_bridge_does(layout, dtype):
    pixels = noise(CHANNELS[layout], dtype)
    encoding = f"{layout}{8 * pixels.itemsize}"
    expected = bridged(raw_image(pixels, encoding), "mono8" if layout == "mono" else "rgb8")
    for message in (raw_image(pixels, encoding), raw_image(pixels, encoding, padding=6)):
        assert np.abs(decoded(message).astype(int) - expected).max() <= pixels.itemsize - 1


def test_yuv_decodes_as_cv_bridge_does():
    message = raw_image(noise(2), "yuv422")
    assert np.array_equal(decoded(message), bridged(message, "rgb8"))


@pytest.mark.parametrize("kind", ["png", "jpg"])
def test_what_cv_bridge_encodes_is_decoded(kind):
    bgr = noise(3)
    assert np.array_equal(decoded(BRIDGE.cv2_to_imgmsg(bgr, "bgr8")), bgr[..., ::-1])
    packed = BRIDGE.cv2_to_compressed_imgmsg(bgr, kind)
    expected = BRIDGE.compressed_imgmsg_to_cv2(packed, "rgb8")
    assert np.array_equal(ImageDecoder(colour=True).decode(packed), expected)
    metres = noise(1).astype(np.float32) / 50
    assert np.array_equal(decode_depth(BRIDGE.cv2_to_imgmsg(metres, "32FC1"))[0], metres)


@pytest.mark.parametrize("pixels", [noise(1), noise(3), noise(3)[::2, ::-1], noise(1, np.uint16)])
def test_what_rowsight_publishes_is_read_by_cv_bridge(pixels):
    sent = messages.serialize(message := messages.image(pixels, 1))
    heard = messages.typestore().deserialize_cdr(sent, message.__msgtype__)
    assert np.array_equal(bridged(heard), pixels)
    if pixels.ndim == 3:
        assert np.array_equal(bridged(heard, "bgr8"), pixels[..., ::-1])
