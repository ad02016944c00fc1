"""Conversion of models that aebook 1.0.0 or 2.0.1 pickled, whose classes have been renamed."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import shutil
import tempfile
import warnings
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib
from joblib.numpy_pickle import NumpyUnpickler
from torch import nn

from aebook.comparing.attribution import Attribution, SurrogateTest
from aebook.comparing.fold import FoldResult
from aebook.comparing.report import ProbeResults
from aebook.comparing.scaled_model import ScaledModel
from aebook.nets.candidates import DeepAutoencoder, ResidualPCAAutoencoder
from aebook.nets.convolutional import SubtractMeanPixel
from aebook.nets.fitting import SelectedModels
from aebook.nets.models import AffineDecoder

#: The current class for each class path in an old pickle.
RENAMED_CLASSES: dict[str, type] = {
    "aebook.comparing.causes.Drivers": Attribution,
    "aebook.comparing.causes.Twin": SurrogateTest,
    "aebook.comparing.report.Probing": ProbeResults,
    "aebook.comparing.scaled.Scaled": ScaledModel,
    "aebook.comparing.trial.Trial": FoldResult,
    "aebook.nets.bent.BentPCA": ResidualPCAAutoencoder,
    "aebook.nets.convolutional.Centre": SubtractMeanPixel,
    "aebook.nets.deep.Deep": DeepAutoencoder,
    "aebook.nets.fitting.Winners": SelectedModels,
    "aebook.nets.flat.AffineDecoder": AffineDecoder,
    "aebook.nets.scaling.Scaled": ScaledModel,
}
#: For some of those classes, the current name of each renamed attribute or torch buffer.
RENAMED_ATTRIBUTES: dict[type, dict[str, str]] = {
    ResidualPCAAutoencoder: {"straight": "linear_weight"},
    DeepAutoencoder: {
        "k": "input_size",
        "names": "variant_names",
        "scale": "input_scale",
        "straight": "linear_weight",
        "encoder_reach": "encoder_residual_scale",
        "decoder_reach": "decoder_residual_scale",
    },
    FoldResult: {
        "failures": "convergence_warnings",
        "own": "unscaled_test_losses",
        "judged": "test_losses",
        "validation": "validation_losses",
    },
}


class _Compression(NamedTuple):
    magic_prefix: bytes
    compress: Callable[[bytes], bytes]
    decompress: Callable[[bytes], bytes]


#: The formats that ``joblib.dump`` writes with the standard library. The last matches any file.
_COMPRESSIONS = [
    _Compression(b"\x78", zlib.compress, zlib.decompress),
    _Compression(b"\x1f\x8b", gzip.compress, gzip.decompress),
    _Compression(b"BZ", bz2.compress, bz2.decompress),
    _Compression(b"\xfd7zXZ", lzma.compress, lzma.decompress),
    _Compression(b"\x5d\x00", partial(lzma.compress, format=lzma.FORMAT_ALONE), lzma.decompress),
    _Compression(b"", bytes, bytes),
]


def migrate_pickle(path: str | os.PathLike[str]) -> Path | None:
    """Convert a model that aebook 1.0.0 or 2.0.1 saved, in place, so that this version opens it.

    The file may come from ``pickle`` or ``joblib``, and the model may be inside a ``Pipeline`` or
    any other object. The format and the compression are kept, and the codes do not change.

    The original is first copied to a backup beside it, such as ``model.pkl.bak``, whose path is
    returned. The file is then replaced atomically. A file that needs no conversion is not touched,
    and the result is ``None``. A file that cannot be read is not touched either, and raises
    ``ValueError``. Like any unpickling, this can run code in the file, so it must be trusted.

    :param path: the file to convert.

    >>> import aebook
    >>> import pathlib, pickle, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "model.pkl")
    ...     _ = path.write_bytes(pickle.dumps(aebook.Autoencoder()))
    ...     print(aebook.migrate_pickle(path))  # this file is already current
    ...     pickle.loads(path.read_bytes())
    None
    Autoencoder()
    """
    path = Path(path).resolve()  # replace the target of a symbolic link, and keep the link
    original = path.read_bytes()
    try:
        migrated = _migrate_pickle_bytes(original)
    except _MissingClassError as error:
        raise ValueError(
            f"cannot migrate {path}: it refers to {error}, which cannot be imported. If that is "
            "your own class, define or import it first. The file is unchanged"
        ) from error
    except Exception as error:  # unpickling damaged data can raise an exception of any type
        raise ValueError(
            f"cannot migrate {path}: it is damaged, or is not a pickle or joblib file "
            f"({type(error).__name__}: {error}). The file is unchanged"
        ) from error
    if migrated is None:
        return None
    backup_path = _choose_backup_path(path, original)
    _write_atomically(backup_path, original, mode_source=path)
    _write_atomically(path, migrated, mode_source=path)
    return backup_path


def _migrate_pickle_bytes(content: bytes) -> bytes | None:
    """Return the converted ``content`` of a file, or ``None`` if it names no renamed class."""
    compression = next(
        compression_format
        for compression_format in _COMPRESSIONS
        if content.startswith(compression_format.magic_prefix)
    )
    objects, class_paths = _unpickle_objects_and_class_paths(compression.decompress(content))
    if class_paths.isdisjoint(RENAMED_CLASSES):
        return None
    is_joblib = any(class_path.startswith("joblib.numpy_pickle") for class_path in class_paths)
    output = io.BytesIO()
    for loaded_object in objects:
        if is_joblib:
            joblib.dump(loaded_object, output)
        else:
            pickle.dump(loaded_object, output)
    return compression.compress(output.getvalue())


def _unpickle_objects_and_class_paths(content: bytes) -> tuple[list[object], set[str]]:
    """Return every consecutive pickle in ``content``, and the class paths that they name."""
    stream = io.BytesIO(content)
    objects: list[object] = []
    class_paths: set[str] = set()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "this .* was saved by aebook (1.0.0|2.0.[01]),")
        while not objects or stream.tell() < len(content):
            unpickler = _MigratingUnpickler(stream)
            objects.append(unpickler.load())
            class_paths |= unpickler.class_paths
    return objects, class_paths


class _MissingClassError(Exception):
    """A pickle names a class or function that cannot be imported."""


class _MigratingUnpickler(NumpyUnpickler):
    """Reads ``pickle`` and ``joblib`` data, substituting the current classes for renamed ones."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__("", stream, ensure_native_byte_order=False)
        self.class_paths: set[str] = set()

    def find_class(self, module: str, name: str) -> Any:
        class_path = f"{module}.{name}"
        self.class_paths.add(class_path)
        if class_path in RENAMED_CLASSES:
            current_class = RENAMED_CLASSES[class_path]
            if current_class in RENAMED_ATTRIBUTES:
                return _make_attribute_renaming_subclass(current_class)
            return current_class
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError) as error:
            raise _MissingClassError(class_path) from error


def _make_attribute_renaming_subclass(current_class: type) -> type:
    """Return a subclass whose instances rename their state, then become ``current_class``."""
    new_names = RENAMED_ATTRIBUTES[current_class]

    def restore_renamed_state(instance: Any, state: dict[str, Any]) -> None:
        object.__setattr__(instance, "__class__", current_class)
        state = _rename_keys(state, new_names)
        if isinstance(instance, nn.Module):
            instance.__setstate__(state | {"_buffers": _rename_keys(state["_buffers"], new_names)})
        else:
            vars(instance).update(state)

    return type(current_class.__name__, (current_class,), {"__setstate__": restore_renamed_state})


def _rename_keys(state: Mapping[str, Any], new_names: Mapping[str, str]) -> dict[str, Any]:
    return {new_names.get(name, name): value for name, value in state.items()}


def _choose_backup_path(path: Path, content: bytes) -> Path:
    """Return the first of ``path``.bak, .bak2, … that is unused or already holds ``content``."""
    backup_path = path.with_name(f"{path.name}.bak")
    number = 1
    while backup_path.exists():
        if backup_path.is_file() and backup_path.read_bytes() == content:
            break  # left by an interrupted run
        number += 1
        backup_path = path.with_name(f"{path.name}.bak{number}")
    return backup_path


def _write_atomically(path: Path, content: bytes, mode_source: Path) -> None:
    """Replace ``path`` with ``content`` in one step, with the permissions of ``mode_source``."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".aebook-") as directory:
        temporary_path = Path(directory, path.name)
        with temporary_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(mode_source, temporary_path)
        temporary_path.replace(path)
