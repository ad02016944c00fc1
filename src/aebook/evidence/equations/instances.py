"""``given``: serialise the symbol values on which the build later evaluates a page's formulas."""

import io
import pickle
import sys
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import Any

import numpy as np

from aebook.evidence.cells import NAME_PATTERN, emit_payload
from aebook.evidence.equations.algebra import convert_numbers_to_numpy
from aebook.evidence.equations.scope import DEFAULT_TOLERANCE, convert_keyword_to_symbol_name

MAX_PAYLOAD_BYTES = 2_000_000
Instance = dict[str, Any]


def given(
    name: str,
    instances: Mapping[str, Any] | Iterable[Mapping[str, Any]],
    *,
    what: str,
    tolerance: float = DEFAULT_TOLERANCE,
) -> None:
    r"""Give the values of the symbols in the formulas that are marked ``\given{name}``.

    :param name: lower-case words joined by hyphens.
    :param instances: one dict from symbols to their values, or several.
    :param what: a description of the instances, for the page of claims.
    :param tolerance: the allowed difference between two sides, relative to the larger.
    """
    if not NAME_PATTERN.fullmatch(name):
        raise ValueError(f"name={name!r}: use lower-case words joined by hyphens")
    if not 0 < tolerance <= 0.05:
        raise ValueError(f"tolerance must be above 0 and at most 0.05; got {tolerance}")
    instances = [instances] if isinstance(instances, Mapping) else list(instances)
    if not instances or not all(isinstance(instance, Mapping) for instance in instances):
        raise TypeError(f"'{name}' needs a dict from symbols to values, or a list of them")
    pickled_instances = _pickle_instances(
        [convert_instance_names_and_values(instance) for instance in instances]
    )
    if len(pickled_instances) > MAX_PAYLOAD_BYTES:
        raise ValueError(
            f"'{name}' holds {len(pickled_instances):,} bytes, over {MAX_PAYLOAD_BYTES:,}. "
            "Use small instances"
        )
    payload = {"given": name, "what": what, "tolerance": tolerance, "count": len(instances)}
    emit_payload(payload | {"data": b64encode(pickled_instances).decode()})


def convert_instance_names_and_values(instance: Mapping[str, Any]) -> Instance:
    """Return ``instance`` with the parser's symbol names and with NumPy values."""
    return {
        convert_keyword_to_symbol_name(name): convert_numbers_to_numpy(value)
        for name, value in instance.items()
    }


def unpickle_instances(payload: dict[str, Any]) -> list[Instance]:
    """Unpickle a ``payload`` of ``given``. It must come from the book's own, trusted cells."""
    return list(pickle.loads(b64decode(payload["data"])))


def _pickle_instances(instances: list[Instance]) -> bytes:
    import cloudpickle  # unlike pickle, it serialises the functions that a cell defines

    class UfuncPickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            # A ufunc may have no __module__, and pickle would then find it in a kernel's __main__.
            if isinstance(value, np.ufunc):
                name = value.__name__
                for module_name, module in list(sys.modules.items()):
                    attribute = getattr(module, "__dict__", {}).get(name)
                    if attribute is value and not module_name.startswith("__"):
                        return resolve_name, (f"{module_name}:{name}",)
            return super().reducer_override(value)

    buffer = io.BytesIO()
    UfuncPickler(buffer).dump(instances)
    return buffer.getvalue()
