import json

from aebook.evidence.record.schema import get_record_links, load_record, serialize_record


def test_load_record_reads_format_2_unchanged(record_paths):
    record = load_record(record_paths[2])
    assert record == json.loads(record_paths[2].read_bytes())
    assert (record["format"], record["earlier"]) == (2, ["1.0.0"])
    assert "book/pca#pca-theorem" in get_record_links(record)


def test_serialize_record_round_trips_with_one_line_per_block(rebuilt_record, tmp_path):
    record_json = serialize_record(rebuilt_record)
    (tmp_path / "results.json").write_bytes(record_json.encode())
    assert load_record(tmp_path / "results.json") == rebuilt_record
    rebuilt_record["chapters"]["book/pca"]["blocks"][0][1] = "Two\nlines."
    line_pairs = zip(
        record_json.splitlines(), serialize_record(rebuilt_record).splitlines(), strict=True
    )
    assert sum(old_line != new_line for old_line, new_line in line_pairs) == 1
