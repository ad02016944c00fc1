"""The "cite" control of each section, numbered result, figure and exercise."""

import re
import unicodedata
from dataclasses import dataclass
from html import escape

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective
from sphinx.writers.html5 import HTML5Translator

from aebook.site.project import get_page_slug
from aebook.site.sphinx_ext.link_targets import LinkTarget, find_link_targets
from aebook.site.sphinx_ext.state import get_book

# BibTeX requires even escaped braces to balance, so braces become commands.
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_"}
    | {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    | {"^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "≤": r"$\le$", "≥": r"$\ge$"}
    | {"✓": r"$\surd$", "−": "$-$", "′": "$'$", "ϵ": r"$\epsilon$", "ℓ": r"$\ell$"}
)
#: Without packages, pdfLaTeX supports only Latin letters, dashes and quotation marks.
UNSUPPORTED_CHARACTER = re.compile("[^\0-\u017f–—‘’“”…]")


def _convert_character_to_latex(character: str) -> str:
    unicode_name, normalized = (
        unicodedata.name(character, "?"),
        unicodedata.normalize("NFKC", character),
    )
    if greek_letter_match := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicode_name):
        letter = greek_letter_match[2].replace("LAMDA", "LAMBDA").lower()
        return f"$\\{letter if greek_letter_match[1] == 'SMALL' else letter.title()}$"
    for decomposition_tag, latex_command in [
        ("<sub>", "textsubscript"),
        ("<super>", "textsuperscript"),
    ]:
        if unicodedata.decomposition(character).startswith(decomposition_tag):
            return f"\\{latex_command}{{{escape_latex(normalized)}}}"
    return normalized if normalized.isascii() else f"[{unicode_name.lower()}]"


def escape_latex(text: str) -> str:
    r"""Escape ``text`` for a BibTeX field that any LaTeX engine can typeset.

    >>> print(escape_latex("σ₁ & ✓"))
    $\sigma$\textsubscript{1} \& $\surd$
    """
    text = text.translate(LATEX_ESCAPES)
    return UNSUPPORTED_CHARACTER.sub(lambda match: _convert_character_to_latex(match[0]), text)


@dataclass(frozen=True)
class Citation:
    """A citation of the part called ``title``, or of the whole book if that is its title."""

    config: Config
    title: str
    docname: str = ""
    anchor: str = ""
    location: str = ""  # such as "chapter 4"
    edition: str = "<edition>"  # book.js replaces the placeholder

    @property
    def publication(self) -> str:
        """The book, location and edition, such as "In Title, chapter 4, edition 1.0"."""
        if self.title == self.config.html_title:
            parts = [self.location, f"Edition {self.edition}"]
        else:
            parts = [f"In {self.config.html_title}", self.location, f"edition {self.edition}"]
        return ", ".join(filter(None, parts))

    def format_text(self, url: str) -> str:
        title = self.title if self.title.endswith((".", "?", "!")) else f"{self.title}."
        byline = f"{self.config.author} ({self.config.copyright})"
        return f"{byline}. {title} {self.publication}. {url}".strip()

    def format_bibtex(self, url: str) -> str:
        publication = escape_latex(self.publication)
        # Inner braces keep the author as one name, and preserve the title's capitals.
        bibtex_fields = {
            "author": f"{{{escape_latex(self.config.author)}}}",
            "title": f"{{{escape_latex(self.title)}}}",
            "howpublished": publication.removesuffix(escape_latex(self.edition)) + self.edition,
            "year": escape_latex(self.config.copyright),
            "url": url,
            "note": f"\\url{{{url}}}" if url else "",  # the standard styles ignore `url`
        }
        key_parts = [f"aebook-{self.config.release}", get_page_slug(self.docname), self.anchor]
        citation_key = ":".join(dict.fromkeys(filter(None, key_parts)))
        field_lines = "".join(
            f"  {name} = {{{value}}},\n" for name, value in bibtex_fields.items() if value
        )
        return f"@misc{{{citation_key},\n{field_lines}}}"


class CitationDirective(SphinxDirective):
    """``{citation}``: the citation of the whole book, as text and as BibTeX."""

    def run(self) -> list[nodes.Node]:
        edition, url = get_book(self.env.app).edition, self.config.html_baseurl
        citation = Citation(self.config, self.config.html_title, edition=edition)
        paragraph = nodes.paragraph(text=citation.format_text(url))
        listing = nodes.literal_block(text=citation.format_bibtex(url), language="text")
        return [nodes.block_quote("", paragraph, cites_book=True), listing]


class cite_control(nodes.Inline, nodes.Element):
    """Has ``citation`` and ``anchor`` attributes, and no text for search or the contents."""


def _make_citation(
    config: Config, docname: str, target: LinkTarget, chapter: LinkTarget
) -> Citation:
    cites_book = any(
        isinstance(child, nodes.block_quote) and "cites_book" in child
        for child in target.node.children
    )
    if cites_book or target.title == config.html_title:
        return Citation(config, config.html_title)
    if isinstance(target.node, nodes.section):
        title, location = target.title, target.label.lower()
    else:
        title = f"{target.label} ({target.title})" if target.title else target.label
        location = chapter.label.lower()
    if not chapter.label and chapter.title not in (title, config.html_title):
        title = f"{chapter.title}: {title}"
    return Citation(config, title, docname, target.anchor, location)


def add_cite_controls(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    link_targets = list(find_link_targets(app.env, doctree, docname))
    for target in link_targets:
        if target.heading:
            citation = _make_citation(app.config, docname, target, chapter=link_targets[0])
            target.heading.append(cite_control(citation=citation, anchor=target.anchor))


def restore_copyright_year(app: Sphinx, config: Config) -> None:
    """Restore the configured year, which Sphinx replaces when ``SOURCE_DATE_EPOCH`` is set."""
    config.copyright = str(get_book(app).project.config.get("copyright", config.copyright))


def visit_cite_control(translator: HTML5Translator, node: cite_control) -> None:
    """Write a link to the anchor. book.js opens the dialog from it, and replaces ``<url>``."""
    citation = node["citation"]
    path = f"{citation.docname}.html#{citation.anchor}" if citation.docname else ""
    translator.body.append(
        f'<a class="cite" href="#{node["anchor"]}" aria-label="Cite: {escape(citation.title)}" '
        f'data-path="{escape(path)}" data-plain="{escape(citation.format_text(""))}" '
        f'data-bibtex="{escape(citation.format_bibtex("<url>"))}"></a>'
    )
    raise nodes.SkipNode
