"""The on-disk cache that every build stage uses."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aebook.site.hashing import compute_hash, hash_environment


class Cache:
    """Named entries in ``directory``, one pickle file each.

    An entry is valid only for the key that it was stored with, the same ``shared_key`` and the
    same Python environment. A key is any value that ``compute_hash`` accepts.
    """

    def __init__(self, directory: Path, shared_key: object = None) -> None:
        self.directory = directory
        self._shared_hash = compute_hash(hash_environment(), shared_key)

    def load(self, name: str, key: object) -> Any:
        """Return the stored value, or ``None`` if the entry is missing, stale or corrupt."""
        try:
            checksum, _, pickled_value = self._get_entry_path(name).read_bytes().partition(b"\n")
        except OSError:
            return None
        return (
            pickle.loads(pickled_value)
            if checksum == self._compute_checksum(key, pickled_value)
            else None
        )

    def store(self, name: str, key: object, value: object) -> None:
        """Write ``value`` to the entry ``name``, replacing any previous value."""
        pickled_value = pickle.dumps(value)
        self.directory.mkdir(parents=True, exist_ok=True)
        self._get_entry_path(name).write_bytes(
            self._compute_checksum(key, pickled_value) + b"\n" + pickled_value
        )

    def get_or_compute[T](self, name: str, key: object, compute_value: Callable[[], T]) -> T:
        """Return the stored value. On a miss, store and return ``compute_value()``."""
        value = self.load(name, key)
        if value is None:
            value = compute_value()
            self.store(name, key, value)
        return value

    def _get_entry_path(self, name: str) -> Path:
        return self.directory / f"{name}.pickle"

    def _compute_checksum(self, key: object, pickled_value: bytes) -> bytes:
        # Including the content means that a corrupt file is never unpickled.
        return compute_hash(self._shared_hash, key, pickled_value).encode()
