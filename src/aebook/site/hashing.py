"""SHA-256 hashes of values, files and the Python environment."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
lazy from importlib.metadata import distributions

lazy from aebook.evidence.record.schema import NUMERICS_ENVIRONMENT_VARIABLES


def compute_hash(*parts: object) -> str:
    """Return the hex digest of ``parts``. A part that is not ``bytes`` is hashed by its repr."""
    encoded_parts = (part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(b"\0".join(encoded_parts)).hexdigest()


def hash_path(path: str | Path) -> str | None:
    """Hash a file's content or a directory's entry names. Return ``None`` for anything else."""
    path = Path(path)
    with suppress(OSError):
        if path.is_dir():
            return compute_hash(sorted({entry.name for entry in path.iterdir()} - {"__pycache__"}))
        if path.is_file():  # excludes pipes, which a read would drain
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def hash_environment() -> str:
    """Hash the Python and library versions, this package's path and the numerics variables."""
    environment_values = [os.environ.get(name) for name in NUMERICS_ENVIRONMENT_VARIABLES]
    return compute_hash(
        sys.version, __file__, _list_library_versions(*sys.path), environment_values
    )


@cache
def _list_library_versions(*search_path: str) -> list[tuple[str, ...]]:
    versions = set()
    for distribution in distributions(path=list(search_path)):
        metadata = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
        # `distribution.version` parses the whole file, which would slow every build.
        versions.add(tuple(re.findall(r"^(?:Name|Version): .*", metadata[:2000], re.M)))
    return sorted(versions)
