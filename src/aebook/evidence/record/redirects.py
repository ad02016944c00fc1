"""Redirects for published anchors that have moved. Each record passes its own to the next."""

from collections.abc import Container, Mapping


def resolve_redirects(
    recorded: Mapping[str, str], configured: Mapping[str, str], anchors: Container[str]
) -> dict[str, str]:
    """Merge two tables of redirects, and follow each chain to its final ``page#anchor``.

    :param recorded: the last record's ``moved``. An entry is dropped if its anchor exists again.
    :param configured: ``aebook_moved`` from ``_config.yml``, which overrides ``recorded``.
    :param anchors: the links that exist in the book.
    """
    redirects = {source: target for source, target in recorded.items() if source not in anchors}
    redirects.update(configured)
    final_target_by_source = {}
    for source, target in redirects.items():
        visited_links = {source}  # a cycle ends at a missing anchor, which validation then reports
        while target in redirects and target not in anchors and target not in visited_links:
            visited_links.add(target)
            target = redirects[target]
        final_target_by_source[source] = target
    return final_target_by_source
