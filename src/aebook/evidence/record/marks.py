"""The record's encoding of figure data: arrays quantised to steps, and compressed if large.

A mark is one element of a figure. It holds positions under "places" and colour values under
"shades", both as fractions from 0 to 1.
"""

import zlib
from base64 import b64decode, b64encode
from math import ceil, prod
from typing import Any

import numpy as np

Mark = dict[str, Any]

#: Quantisation steps across an axis (two or three pixels each), and from white to black.
STEP_COUNTS = {"places": 200, "shades": 32}
MAX_UNCOMPRESSED_SIZE = 24
#: A larger array is pooled down to this many numbers.
MAX_ARRAY_SIZE = 2000
#: The same for the frames of an explorable, whose first frame is also recorded as a static figure.
MAX_FRAMES_ARRAY_SIZE = 1000
NAN_SENTINEL = -0.125


def pack_array(kind: str, fractions: Any, max_size: int = MAX_ARRAY_SIZE) -> dict[str, Any]:
    """Encode ``fractions`` as JSON data. ``kind`` is "places", shape (..., 2), or "shades"."""
    array = np.asarray(fractions, dtype=float)
    steps = np.where(np.isfinite(array), array, NAN_SENTINEL) * STEP_COUNTS[kind]
    packed_array: dict[str, Any] = {"shape": list(array.shape)}
    if array.size <= MAX_UNCOMPRESSED_SIZE:
        return packed_array | {"steps": [round(step) for step in steps.ravel().tolist()]}
    # Storing all x before all y keeps the deltas small, so that they compress well.
    steps = (np.moveaxis(steps, -1, 0) if kind == "places" else steps).ravel()
    if array.size > max_size:
        packed_array["pool"] = ceil(array.size / max_size)
        steps = _sum_groups_with_random_signs(steps, packed_array["pool"])
    deltas = np.diff(np.rint(steps).astype(np.int64), prepend=0).astype(np.uint8)
    return packed_array | {"steps": b64encode(zlib.compress(deltas.tobytes(), 9)).decode()}


def _sum_groups_with_random_signs(steps: np.ndarray, pool_size: int) -> np.ndarray:
    """Sum each group with random signs, which detects a swap of entries where a mean would not.

    The divisor makes a drift of half a step in every entry move a sum by about a quarter step.
    """
    groups = np.pad(steps, (0, -len(steps) % pool_size)).reshape(-1, pool_size)
    # NumPy freezes this stream.
    random_signs = np.random.RandomState(0).choice([-1, 1], groups.shape)
    return (groups * random_signs).sum(axis=1) / (2 * pool_size**0.5)


def unpack_quantised_array(kind: str, packed_array: dict[str, Any]) -> np.ndarray:
    """Decode a result of ``pack_array`` to steps, modulo 256 if it was compressed."""
    if isinstance(packed_array["steps"], list):
        return np.array(packed_array["steps"], dtype=float).reshape(packed_array["shape"])
    entry_count = ceil(prod(packed_array["shape"]) / packed_array.get("pool", 1))
    deltas = zlib.decompressobj().decompress(b64decode(packed_array["steps"]), entry_count + 1)
    steps = np.frombuffer(deltas, np.uint8).cumsum(dtype=np.uint8).reshape(entry_count)
    if "pool" in packed_array:
        return steps
    if kind == "places":
        return np.moveaxis(steps.reshape(2, *packed_array["shape"][:-1]), 0, -1)
    return steps.reshape(packed_array["shape"])
