"""One decoder for live and recorded `sensor_msgs` images.

Messages are read by attribute, so those of rclpy and of rosbags both serve.
"""

import re
from typing import Any

import cv2
import numpy as np

from rowsight.camera.bands import MAX_PIXELS
from rowsight.errors import RowsightError

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

# Colour layout: channels per pixel, and the conversion to RGB (None: it is RGB, or grey).
# OpenCV names a Bayer pattern by its second row and column, ROS by its first.
_LAYOUTS = {
    "mono": (1, None),
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}
_ALIASES = {
    "yuv422": "uyvy8",
    "uyvy": "uyvy8",
    "yuv422_yuy2": "yuyv8",
    "yuyv": "yuyv8",
    "8uc1": "mono8",
    "16uc1": "mono16",
    "8uc3": "bgr8",
    "16uc3": "bgr16",
    "8uc4": "bgra8",
    "16uc4": "bgra16",
}
_DEPTHS = {"16uc1": ("u2", 0.001), "mono16": ("u2", 0.001), "32fc1": ("f4", 1.0)}
_ENCODING = re.compile(f"({'|'.join(_LAYOUTS)})(8|10|12|14|16)")


class BadImageError(RowsightError):
    """A message that holds no usable image."""


class ImageDecoder:
    """Decodes one camera stream to uint8: HxWx3 RGB if `colour`, else HxW.

    Drivers put 10 or 12 bits in a 16-bit image with or without shifting them up. Unless `bits`
    says how many are in use, the decoder takes the fewest of 10, 12, 14 and 16 that hold the
    brightest value of the stream so far. Shifted data shows by its lowest bits being zero.
    """

    def __init__(self, *, colour: bool, bits: int | None = None) -> None:
        self._colour = colour
        self._stated_bits = bits
        self._seen_bits = 10

    def decode(self, message: Any) -> np.ndarray:
        unpack = _unpack_raw if hasattr(message, "encoding") else _unpack_compressed
        pixels, layout = unpack(message)
        return self.convert(pixels, layout)

    def convert(self, pixels: np.ndarray, layout: str) -> np.ndarray:
        if self._colour and layout == "mono":
            raise BadImageError("the colour image is monochrome; are RGB and NIR swapped?")
        if pixels.dtype != np.uint8:
            pixels = self._to_8_bits(pixels.astype(np.uint16, copy=False))
        if (conversion := _LAYOUTS[layout][1]) is not None:
            try:
                pixels = cv2.cvtColor(pixels, conversion)
            except cv2.error:
                raise BadImageError(f"{layout} cannot be {pixels.shape[1]} pixels wide") from None
        if self._colour or layout == "mono":
            return pixels
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)

    def _to_8_bits(self, pixels: np.ndarray) -> np.ndarray:
        in_use = int(np.bitwise_or.reduce(pixels, axis=None))
        if in_use:
            needed = in_use.bit_length() if in_use & 0xF else 16
            self._seen_bits = max(self._seen_bits, needed + needed % 2)
        shift = (self._stated_bits or self._seen_bits) - 8
        return cv2.convertScaleAbs(pixels >> shift).reshape(pixels.shape)


def decode_depth(message: Any) -> tuple[np.ndarray, float]:
    """A depth image as REP 118 has it, and the metres in one of its units."""
    if not (kind := _DEPTHS.get(message.encoding.lower())):
        raise BadImageError(f"depth must be 16UC1 or 32FC1, not {message.encoding!r:.40}")
    dtype = np.dtype("<>"[bool(message.is_bigendian)] + kind[0])
    return _rows(message, dtype.itemsize).view(dtype), kind[1]


def _parse(encoding: str) -> tuple[str, int] | None:
    """The layout and the bytes per sample."""
    match = _ENCODING.fullmatch(_ALIASES.get(encoding.lower(), encoding.lower()))
    return (match[1], 1 if match[2] == "8" else 2) if match else None


def _unpack_raw(message: Any) -> tuple[np.ndarray, str]:
    if not (parsed := _parse(message.encoding)):
        raise BadImageError(f"unknown encoding {message.encoding!r:.40}")
    layout, sample_bytes = parsed
    channels = _LAYOUTS[layout][0]
    rows = _rows(message, channels * sample_bytes)
    if sample_bytes == 2:
        rows = rows.view(">u2" if message.is_bigendian else "<u2")
    return rows if channels == 1 else rows.reshape(len(rows), -1, channels), layout


def _rows(message: Any, pixel_bytes: int) -> np.ndarray:
    """The bytes of each row, without its padding."""
    height, width, step = message.height, message.width, message.step
    row_bytes = width * pixel_bytes
    data = np.frombuffer(message.data, np.uint8)
    if not 0 < width * height <= MAX_PIXELS:
        raise BadImageError(f"the image is {width}x{height}; the limit is 1 to {MAX_PIXELS} pixels")
    if step < row_bytes:
        raise BadImageError(f"step is {step}, but a row of {message.encoding} needs {row_bytes}")
    if data.size < step * height:
        raise BadImageError(f"the buffer has {data.size} bytes, but {step * height} are needed")
    return np.ascontiguousarray(data[: step * height].reshape(height, step)[:, :row_bytes])


def _unpack_compressed(message: Any) -> tuple[np.ndarray, str]:
    """Read image_transport's `format`, such as "rgb8; jpeg compressed bgr8"."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None or pixels.dtype.kind != "u" or pixels[..., 0].size > MAX_PIXELS:
        raise BadImageError(f"the {message.format!r:.40} data is damaged or of an unknown kind")
    original, _, packing = message.format.partition(";")
    if pixels.ndim == 2:
        parsed = _parse(original.strip())
        return pixels, parsed[0] if parsed and parsed[0].startswith("bayer") else "mono"
    order = "rgb" if "compressed rgb" in packing else "bgr"
    return pixels[..., :3], order
