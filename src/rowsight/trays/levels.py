"""How the tray networks' inputs and outputs travel as uint8."""

import cv2
import numpy as np

ZERO_LEVEL, LEVELS_PER_UNIT = 128, 14


def network_input(rgb: np.ndarray) -> np.ndarray:
    return np.stack(cv2.split(rgb))[None]


def from_levels(output: np.ndarray) -> np.ndarray:
    return (output[0].astype(np.float32) - ZERO_LEVEL) / LEVELS_PER_UNIT


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
