import lzma
from copy import deepcopy
from pathlib import Path

import pytest

from aebook.evidence.record.schema import load_record


@pytest.fixture
def record_paths(tmp_path):
    """The records that two editions published, by format. The second is cut to one chapter."""
    path_by_format = {}
    for record_format, edition in [(1, "1.0.0"), (2, "2.0.0")]:
        archive_path = Path(__file__).parent / "editions" / f"{edition}.json.xz"
        path_by_format[record_format] = tmp_path / f"{edition}.json"
        path_by_format[record_format].write_bytes(lzma.decompress(archive_path.read_bytes()))
    return path_by_format


@pytest.fixture
def migrated_record(record_paths):
    return load_record(record_paths[1])


@pytest.fixture
def rebuilt_record(migrated_record):
    """The results of edition 1.0.0, with the parts that format 1 does not hold."""
    record = deepcopy(migrated_record)
    del record["is_partial"]
    for page in record["chapters"].values():
        page |= {"blocks": [["text", "New."]], "figures": {"fig": [{"mark": "figure"}]}}
        for claim in page["claims"].values():
            claim["checks"] = [check | {"source": "less(a, b)"} for check in claim["checks"]]
    return record
