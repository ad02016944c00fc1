"""Migrate a record of format 1, which holds only values, check results and links, to format 2."""

from typing import Any

_PARTIAL_KEY = "is_partial"  # set in memory only
_FORMAT_1_CHECK_FIELDS = ("kind", "holds", "observed", "tolerance")


def migrate_record(record: dict[str, Any]) -> None:
    """Upgrade a parsed ``record`` in place. A malformed part is left for the schema to reject."""
    record.pop(_PARTIAL_KEY, None)  # an edited file must not be able to skip comparisons
    if record.get("format") != 1:
        return
    record.update({"format": 2, "earlier": [], "files": {}, _PARTIAL_KEY: True})
    if isinstance(record.get("chapters"), dict):
        for page in record["chapters"].values():
            if isinstance(page, dict):
                page.update(blocks=[], figures={})


def is_partial(record: dict[str, Any]) -> bool:
    """Return whether ``record`` was migrated, and so has no text, code, output or figures."""
    return _PARTIAL_KEY in record


def select_values_and_claims(record: dict[str, Any]) -> dict[str, Any]:
    """Return the subset of ``record`` on which a partial record can be compared."""
    chapters = {}
    for page_name, page in record["chapters"].items():
        claims = {}
        for name, claim in page["claims"].items():
            checks = [
                {key: check[key] for key in _FORMAT_1_CHECK_FIELDS} for check in claim["checks"]
            ]
            claims[name] = claim | {"checks": checks}
        chapters[page_name] = {
            "values": page["values"],
            "claims": claims,
            "blocks": [],
            "figures": {},
        }
    return {"chapters": chapters, "files": {}, "moved": {}}
