"""The file format of the record: its JSON schema, its reader and its writer."""

import json
import os
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aebook.evidence.record.migration import migrate_record

RECORD_FORMAT = 2
DRAFT_SUFFIX = " (unrecorded draft)"  # appended to the edition of a build that is not recorded
#: Variables that select the processor's code path, and so change the rounding.
NUMERICS_ENVIRONMENT_VARIABLES = [
    "ATEN_CPU_CAPABILITY",
    "MKL_CBWR",
    "OMP_NUM_THREADS",
    "OPENBLAS_CORETYPE",
]

Record = dict[str, Any]
JsonSchema = dict[str, Any]


class RecordError(Exception):
    """The record is missing or damaged."""


def _make_object_schema(optional: JsonSchema | None = None, /, **required: Any) -> JsonSchema:
    return {"type": "object", "required": list(required), "properties": required | (optional or {})}


def _make_mapping_schema(values: JsonSchema) -> JsonSchema:
    return {"type": "object", "additionalProperties": values}


def _make_array_schema(items: JsonSchema, **constraints: int) -> JsonSchema:
    return {"type": "array", "items": items, **constraints}


def _build_schema() -> JsonSchema:
    string_schema, integer_schema, number_schema = (
        {"type": "string"},
        {"type": "integer"},
        {"type": "number"},
    )
    string_list_schema = _make_array_schema(string_schema)
    check_schema = _make_object_schema(
        kind=string_schema,
        holds={"type": "boolean"},
        observed=string_schema,
        tolerance=string_schema,
    )
    steps_schema = {"type": ["string", "array"], "items": integer_schema}
    packed_array_schema = _make_object_schema(
        {"pool": integer_schema}, shape=_make_array_schema(integer_schema), steps=steps_schema
    )
    limits_schema = _make_array_schema(number_schema, minItems=2, maxItems=2)
    mark_fields = {
        "words": string_schema,
        "style": string_schema,
        "limits": limits_schema,
        "frames": string_list_schema,
        "drift": number_schema,
    }
    mark_schema = _make_object_schema(
        mark_fields | {"places": packed_array_schema, "shades": packed_array_schema},
        mark=string_schema,
    )
    blocks_schema = _make_array_schema(_make_array_schema(string_schema, minItems=2, maxItems=2))
    page_schema = _make_object_schema(
        anchors=string_list_schema,
        values=_make_mapping_schema(
            _make_object_schema(shown=string_schema, value={}, tolerance={})
        ),
        claims=_make_mapping_schema(
            _make_object_schema(
                statements=string_list_schema, checks=_make_array_schema(check_schema)
            )
        ),
        blocks=blocks_schema,
        figures=_make_mapping_schema(_make_array_schema(mark_schema)),
    )
    return _make_object_schema(
        {"seconds": _make_mapping_schema(number_schema)},  # for scheduling; never compared
        format=integer_schema,
        edition=string_schema,
        environment=_make_mapping_schema(string_schema),
        moved=_make_mapping_schema(string_schema),
        files=_make_mapping_schema(blocks_schema),
        earlier=string_list_schema,
        chapters=_make_mapping_schema(page_schema),
    )


def get_numerical_environment(packages: Iterable[str]) -> dict[str, str]:
    """Return the platform, versions of ``packages`` and variables that can change a result."""
    return {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        **{package: version(package) for package in packages},
        **{name: os.environ[name] for name in NUMERICS_ENVIRONMENT_VARIABLES if name in os.environ},
    }


def serialize_record(record: Record) -> str:
    """Return ``record`` as JSON, with one block, value, claim or figure mark on each line."""
    return _serialize_node(record, ()) + "\n"


def _serialize_node(node: Any, key_path: tuple[str, ...]) -> str:
    inline_depth = 3
    if key_path[:1] == ("chapters",):
        inline_depth = 5 if key_path[2:3] == ("figures",) else 4
    if len(key_path) == inline_depth or not node or not isinstance(node, dict | list):
        return json.dumps(node, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    if isinstance(node, dict):
        opening_bracket, closing_bracket = "{}"
        serialized_children = [
            f"{_serialize_node(key, ())}: {_serialize_node(node[key], (*key_path, key))}"
            for key in node
        ]
    else:
        opening_bracket, closing_bracket = "[]"
        serialized_children = [_serialize_node(item, (*key_path, "")) for item in node]
    indent = "\n" + " " * len(key_path)
    return (
        f"{opening_bracket}{indent} "
        + f",{indent} ".join(serialized_children)
        + f"{indent}{closing_bracket}"
    )


def load_record(path: Path) -> Record:
    """Read the record at ``path``, migrated to ``RECORD_FORMAT``, or raise ``RecordError``."""
    import fastjsonschema  # only builds need it, and cells import this package

    def reject_non_finite_number(name: str) -> None:
        raise ValueError(f"{name} is not a number")

    try:
        record = json.loads(path.read_bytes(), parse_constant=reject_non_finite_number)
        if isinstance(record, dict):
            migrate_record(record)
            if record.get("format", RECORD_FORMAT) != RECORD_FORMAT:
                raise RecordError(
                    f"{path} has format {record['format']!r}, and this aebook reads formats 1 to "
                    f"{RECORD_FORMAT}. Use the release that wrote it, or a later one."
                )
        fastjsonschema.validate(_build_schema(), record)
    except OSError as error:
        raise RecordError(f"cannot read the record {path}: {error.strerror}.") from None
    except fastjsonschema.JsonSchemaValueException as error:
        cause = error.message.replace("data.", "", 1).replace("data ", "it ", 1)
        raise RecordError(f"the record {path} is damaged: {cause}.") from None
    except (ValueError, RecursionError) as error:
        raise RecordError(f"the record {path} is damaged: {error}.") from None
    return record


def get_record_links(record: Record) -> set[str]:
    """Return every ``page#anchor`` that ``record`` publishes, including redirected ones."""
    links = set(record["moved"])
    for name, page in record["chapters"].items():
        links.update(f"{name}#{anchor}" for anchor in page["anchors"])
    return links
