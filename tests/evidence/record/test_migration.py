import json

import pytest

from aebook.evidence.record.migration import is_partial
from aebook.evidence.record.schema import RecordError, get_record_links, load_record


def test_migrate_record_keeps_all_of_format_1(record_paths, migrated_record):
    expected_record = json.loads(record_paths[1].read_bytes())
    assert expected_record["format"] == 1
    expected_record |= {"format": 2, "earlier": [], "files": {}, "is_partial": True}
    for page in expected_record["chapters"].values():
        page |= {"blocks": [], "figures": {}}
    assert migrated_record == expected_record
    assert is_partial(migrated_record)
    assert "book/pca#pca-theorem" in get_record_links(migrated_record)


def test_migrate_record_ignores_partial_flag_in_file(record_paths):
    record_path = record_paths[2]
    record_path.write_text(json.dumps(json.loads(record_path.read_bytes()) | {"is_partial": True}))
    assert not is_partial(load_record(record_path))


@pytest.mark.parametrize("malformed_chapters", [None, [], {"book/pca": 3}, {"book/pca": {}}])
def test_load_record_rejects_damaged_format_1(record_paths, malformed_chapters):
    record_path = record_paths[1]
    record_path.write_text(
        json.dumps(json.loads(record_path.read_bytes()) | {"chapters": malformed_chapters})
    )
    with pytest.raises(RecordError, match="is damaged"):
        load_record(record_path)
