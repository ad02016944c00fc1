"""The ✓ after a claim, and the entry on the claims page that it links to."""

from html import escape
from typing import Any

from docutils import nodes
from sphinx.util.docutils import SphinxRole
from sphinx.writers.html5 import HTML5Translator

from aebook.evidence.formatting import escape_markdown
from aebook.site.parsing.prose import TOKEN_PATTERN
from aebook.site.sphinx_ext.state import get_book
from aebook.site.validation.book import Book
from aebook.site.validation.page import Claim, Page


def make_anchor(prefix: str, page: Page, name: str | int, occurrence_number: int = 1) -> str:
    """Return the anchor ``prefix-chapter-name``. Later occurrences add a number to ``prefix``."""
    suffix = occurrence_number if occurrence_number > 1 else ""
    return nodes.make_id(f"{prefix}{suffix}-{page.chapter.stem}-{name}")


def make_cell_anchor(page: Page, claim: Claim) -> str:
    return make_anchor("cell", page, page.chapter.code_cells.index(claim.cell) + 1)


def describe_check_operands_and_result(check: dict[str, Any]) -> tuple[str, str]:
    """Return sentences for what ``check`` compared (empty if unstated) and for its result."""
    operand_description = check.get("what", "").rstrip(".")
    result_sentence = f"Result: {check['observed']}."
    if check["tolerance"] != "none":
        result_sentence += f" Tolerance: {check['tolerance']}."
    return f"{operand_description}." if operand_description else "", result_sentence


def render_claim_list(book: Book) -> str:
    """Return MyST that lists the claims of ``book`` by chapter."""
    myst_blocks = []
    for page in book.pages.values():
        if page.claims:
            title = next(line for line in page.prose.splitlines() if line.startswith("# "))
            myst_blocks.append(f"({make_anchor('claims', page, 'all')})=\n#{title}")
            myst_blocks += [
                _render_claim_entry_myst(page, name, claim) for name, claim in page.claims.items()
            ]
    return "\n\n".join(myst_blocks)


def _join_lines_and_isolate_display_math(statement: str) -> str:
    """Join the lines of ``statement``, and give each display formula its own paragraph."""
    return TOKEN_PATTERN.sub(
        lambda token: f"\n\n$${token['display']}$$\n\n" if token["display"] else token[0],
        " ".join(statement.split()),
    )


def _render_claim_entry_myst(page: Page, name: str, claim: Claim) -> str:
    """Return the entry of one claim. It omits the code, to limit the size of the claims page."""
    first_statement, *other_statements = map(
        _join_lines_and_isolate_display_math, claim.rendered_statements
    )
    other_occurrences = "\n\n".join(
        f"({make_anchor('evidence', page, name, occurrence_number)})=\n"
        f"{{ref}}`Also in the text <{make_anchor('claim', page, name, occurrence_number)}>`: "
        f"{statement}"
        for occurrence_number, statement in enumerate(other_statements, 2)
    )
    checks_markdown = ""
    for check in claim.checks:
        description = " ".join(
            map(escape_markdown, describe_check_operands_and_result(check))
        ).strip()
        checks_markdown += f"- *{check['kind'].capitalize()}*: {description}\n"
    return f"""({make_anchor("evidence", page, name)})=
:::::{{container}} evidence
**{name}** · {{ref}}`in the text <{make_anchor("claim", page, name)}>`
· {{ref}}`its cell <{make_cell_anchor(page, claim)}>`

{first_statement}

{other_occurrences}

{checks_markdown}:::::"""


class claim_mark(nodes.Inline, nodes.Element):
    """A link to the anchor ``evidence`` on the page ``docname``."""


class ClaimRole(SphinxRole):
    """``{claim}`name```: a mark that links to its sentence on the claims page, and back."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        book, document = get_book(self.env.app), self.inliner.document
        page, occurrence_number = book.pages[self.env.docname], 1
        while make_anchor("claim", page, self.text, occurrence_number) in document.ids:
            occurrence_number += 1
        anchor = make_anchor("claim", page, self.text, occurrence_number)
        target = nodes.target(ids=[anchor], names=[anchor])
        document.note_explicit_target(target)
        mark = claim_mark(
            docname=book.claims_page or self.env.docname,
            evidence=make_anchor("evidence", page, self.text, occurrence_number),
            kinds=", ".join(
                dict.fromkeys(check["kind"] for check in page.claims[self.text].checks)
            ),
        )
        return [target, mark], []


def render_check_mark_link_html(
    translator: HTML5Translator, docname: str, anchor: str, summary: str, css_class: str = "claim"
) -> str:
    """Return a ✓ that links to ``anchor`` on the page ``docname``."""
    url = translator.builder.get_relative_uri(translator.builder.current_docname, docname)
    label = f"{summary}: see the evidence"
    return (
        f'<a class="{css_class}" href="{escape(url)}#{anchor}" title="{label}" '
        f'aria-label="{label}">✓</a>'
    )


def visit_claim_mark(translator: HTML5Translator, node: claim_mark) -> None:
    summary = f"Checked ({node['kinds']})"
    translator.body.append(
        render_check_mark_link_html(translator, node["docname"], node["evidence"], summary)
    )
    raise nodes.SkipNode
