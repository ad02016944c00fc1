"""Reads the numbers that Sphinx assigned, so that the site, notebooks and PDF all agree."""

from docutils import nodes
from sphinx.environment import BuildEnvironment


def get_block_numbers(env: BuildEnvironment, docname: str) -> dict[str, str]:
    """Return the number of each theorem, figure, table and equation of a page, by anchor."""
    return {
        anchor: ".".join(map(str, number))
        for numbers_by_anchor in env.toc_fignumbers.get(docname, {}).values()
        for anchor, number in numbers_by_anchor.items()
    }


def get_section_number(env: BuildEnvironment, docname: str, anchor: str = "") -> str:
    """Return the number of the section ``anchor``, or of the chapter. Empty if unnumbered."""
    number = env.toc_secnumbers.get(docname, {}).get(f"#{anchor}" if anchor else "")
    return ".".join(map(str, number or ()))


def list_heading_numbers(env: BuildEnvironment, docname: str) -> list[str]:
    """Return the number of each heading of a page, in order. Empty if unnumbered."""
    headings = env.tocs[docname].findall(nodes.reference)
    return [".".join(map(str, heading.get("secnumber") or ())) for heading in headings]
