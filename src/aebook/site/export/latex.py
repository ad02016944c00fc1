"""The Sphinx extension that writes the book as LaTeX. ``preamble.tex`` defines its macros."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import texescape
from sphinx.util.typing import ExtensionMetadata
from sphinx.writers.latex import LaTeXTranslator
from sphinx_exercise import nodes as exercise_nodes
from sphinx_proof import nodes as proof_nodes

from aebook.site.export.print_layout import ApplyPrintLayout
from aebook.site.export.tex_toolchain import LOCATION_PREFIX, TEX_FILENAME
from aebook.site.parsing.tex import to_text
from aebook.site.sphinx_ext.numbering import get_block_numbers, get_section_number
from aebook.site.sphinx_ext.state import get_book

HEADINGS = ["chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph"]
STATEMENT_KINDS = {"definition", "theorem", "proposition", "lemma", "corollary"}
#: These nodes get a comment with their source location, for error messages.
LOCATED_NODES = (nodes.paragraph, nodes.math_block, nodes.literal_block, nodes.table, nodes.section)
MAX_UNBROKEN_LISTING_LINES = 14
MAX_UNWRAPPED_COLUMN_WIDTH = 30  # characters


class BookTranslator(LaTeXTranslator):
    """Writes Sphinx's numbers instead of using TeX's counters, so that they match the site."""

    def _get_block_number(self, node: nodes.Element) -> str:
        number_by_anchor = get_block_numbers(self.builder.env, self.curfilestack[-1])
        return next(
            (number_by_anchor[anchor] for anchor in node["ids"] if anchor in number_by_anchor), ""
        )

    def encode(self, text: str) -> str:
        # The text font may lack any character other than Latin letters and punctuation.
        text = super().encode(text).replace(r"\(\checkmark\)", "✓")
        text = re.sub(r"[^\0-ſ–-”]", r"\\aesymbol{\g<0>}", text)
        if self.table:  # a long identifier must wrap in its column
            text = text.replace(r"\_", r"\_\allowbreak{}")
        return re.sub(r"\d{20}(?=\d)", r"\g<0>\\allowbreak{}", text)  # long exact fractions

    def dispatch_visit(self, node: nodes.Node) -> None:
        if isinstance(node, LOCATED_NODES) and node.line and not self.table:
            self.body.append(f"{LOCATION_PREFIX}{self.curfilestack[-1]}.md:{node.line}\n")
        super().dispatch_visit(node)

    # Parts, chapters and sections

    def visit_start_of_file(self, node: nodes.Element) -> None:
        for part_toctree in self.builder.env.get_doctree(self.config.root_doc).findall(
            addnodes.toctree
        ):
            if part_toctree["caption"] and part_toctree["includefiles"][0] == node["docname"]:
                self.body.append(f"\n\\aepart{{{self.encode(part_toctree['caption'])}}}\n")
        self.curfilestack.append(node["docname"])

    def visit_title(self, node: nodes.Element) -> None:
        if not isinstance(node.parent, nodes.section):
            return super().visit_title(node)
        heading_level, ancestor = 0, node.parent.parent
        while isinstance(ancestor, nodes.section):
            heading_level, ancestor = heading_level + 1, ancestor.parent
        env, docname = self.builder.env, self.curfilestack[-1]
        if heading_level == 0:
            self.body.append(f"\\aechapter{{{get_section_number(env, docname)}}}{{")
            if node.astext() == self.config.html_title:
                node[:] = [nodes.Text("Introduction")]  # do not repeat the title page
        else:
            if heading_level == 1:
                section_number = get_section_number(env, docname, node.parent["ids"][0])
                self.body.append(f"\\def\\thesection{{{section_number}}}")
            self.body.append(f"\\{HEADINGS[heading_level]}{{")
        self.context.append(f"}}{self.hypertarget_to(node.parent)}\n")
        self.in_title = 1

    # Theorems, proofs, exercises and solutions

    def visit_admonition(self, node: nodes.Element) -> None:
        """Start an admonition, theorem or exercise: a titled block with a rule at its side."""
        kind, title = node.get("realtype", ""), node.pop(0)
        label = f"{kind.title()} {self._get_block_number(node)}".strip() if kind else ""
        block_style = "statement" if kind in STATEMENT_KINDS else "aside"
        self.body.append(f"\n\\begin{{aeblock}}{{{block_style}}}")
        self.body.append(f"{{{self.hypertarget_to(node, anchor=True)}{{}}{label}")
        for child in title.children:
            child.walkabout(self)
        self.body.append("}\n")
        self.no_latex_floats += 1

    def depart_admonition(self, node: nodes.Element) -> None:
        self.no_latex_floats -= 1
        self.body.append("\\end{aeblock}\n")

    def visit_proof(self, node: nodes.Element) -> None:
        self.body.append(f"\n\\begin{{aeargument}}{{Proof.}}{self.hypertarget_to(node, True)}\n")

    def depart_proof(self, _: nodes.Element) -> None:
        self.body.append("\\aeqed\\end{aeargument}\n")

    def visit_solutions_chapter(self, _: nodes.Element) -> None:
        self.body.append("\n\\aechapter{}{Solutions}\n")

    def depart_solutions_chapter(self, _: nodes.Element) -> None:
        self.body.append("\n")

    def visit_solution_group(self, node: nodes.Element) -> None:
        self.curfilestack.append(node["docname"])

    def depart_solution_group(self, _: nodes.Element) -> None:
        self.curfilestack.pop()

    def visit_solution(self, node: nodes.Element) -> None:
        docname, anchor = self.curfilestack[-1], node["target_label"]
        label = f"Exercise {get_block_numbers(self.builder.env, docname).get(anchor, '')}"
        node.pop(0)  # the title
        self.body.append(f"\n\\begin{{aesolution}}{{{label}}}{{{docname}:{anchor}}}")
        self.body.append(f"{self.hypertarget_to(node, anchor=True)}\n")
        self.no_latex_floats += 1

    def depart_solution(self, _: nodes.Element) -> None:
        self.no_latex_floats -= 1
        self.body.append("\\end{aesolution}\n")

    def visit_math(self, node: nodes.Element) -> None:
        # A published vector is one TeX group, which cannot contain a line break.
        def allow_line_breaks_after_commas(match: re.Match[str]) -> str:
            return match[1] + match[2].replace(r",\, ", r",\,\penalty2000 ")

        tex = re.sub(
            r"(^|= |approx )\{(\([^{}]*\))\}$", allow_line_breaks_after_commas, node.astext()
        )
        node[:] = [nodes.Text(tex)]
        super().visit_math(node)

    def visit_math_block(self, node: nodes.Element) -> None:
        equation_number = self._get_block_number(node)
        self.body.append("\\begin{equation*}")
        if equation_number:
            label = f"equation:{node['docname']}:{node['label']}"
            self.body.append(f"\\tag{{{equation_number}}}\\label{{{label}}}")
        tex = re.sub(r"\n\s*\n", "\n", node.astext().strip())
        self.body.append(f"\n{tex}\n\\end{{equation*}}%\n")
        raise nodes.SkipNode

    def visit_paragraph(self, node: nodes.Element) -> None:
        # Text after a display formula continues the paragraph, and needs no extra space.
        if not isinstance(node.previous_sibling(), nodes.math_block):
            super().visit_paragraph(node)

    # References

    def visit_number_reference(self, node: nodes.Element) -> None:
        link_text = node.astext()
        if link_text == node["title"].replace("%s", ""):  # Sphinx leaves section numbers to TeX
            docname, _, anchor = node.get("refuri", "").removeprefix("%").partition("#")
            env, docname = self.builder.env, docname or self.curfilestack[-1]
            section_number = get_section_number(env, docname, anchor or node["refid"])
            link_text = node["title"] % (section_number or get_section_number(env, docname))
        node[:] = [nodes.Text(link_text.replace(" ", "\N{NO-BREAK SPACE}"))]
        self.visit_reference(node)

    def depart_number_reference(self, node: nodes.Element) -> None:
        self.depart_reference(node)

    def visit_claim_mark(self, node: nodes.Element) -> None:
        self.body.append(f"\\aeclaim{{{node['docname']}:{node['evidence']}}}")
        raise nodes.SkipNode

    def visit_page_number_reference(self, node: nodes.Element) -> None:
        self.body.append(f"\\aepage{{{node['refuri'][1:].replace('#', ':')}}}")
        raise nodes.SkipNode

    def visit_container(self, node: nodes.Element) -> None:
        super().visit_container(node)
        if "citation" in node["classes"]:  # the target of sphinxcontrib-bibtex's links
            self.body.append(f"\\aesource{{cite.{self.curfilestack[-1]}:{node['ids'][0]}}}")

    # Figures, tables and code

    def visit_figure(self, node: nodes.Element) -> None:
        self.body.append(f"\n\\begin{{figure}}[{'H' if self.no_latex_floats else 'htbp'}]")
        self.body.append(f"{self.hypertarget_to(node, anchor=True)}\\centering\n")
        self.context.append("\\end{figure}\n")

    def visit_plot_image(self, node: nodes.Element) -> None:
        self.body.append(f"\\aeplot{{{node['name']}.pdf}}{{{node['width']}bp}}\n")
        raise nodes.SkipNode

    def _write_caption(self, kind: str, parent: nodes.Element, caption: nodes.Node) -> None:
        number = self._get_block_number(parent)
        label = self.encode(self.config.numfig_format[kind] % number) if number else ""
        self.body.append(f"\\aecaption{{{label}}}{{")
        for child in caption.children:
            child.walkabout(self)
        self.body.append("}\n")

    def visit_caption(self, node: nodes.Element) -> None:
        if not isinstance(node.parent, nodes.figure):
            return super().visit_caption(node)
        self._write_caption("figure", node.parent, node)
        raise nodes.SkipNode

    def visit_table(self, node: nodes.Element) -> None:
        rows = list(node.findall(nodes.row))
        if (
            len(rows) > 20 or _estimate_width_in_characters(node) > 1200
        ):  # only these may span pages
            node["classes"].append("longtable")
        is_long = "longtable" in node["classes"]
        latex_environment = "aelongtable" if is_long else "aetable"
        self.body.append(
            f"\n\\begin{{{latex_environment}}}{self.hypertarget_to(node, anchor=True)}\n"
        )
        if isinstance(node[0], nodes.title):
            self._write_caption("table", node, node.pop(0))
        self.context.append(f"\\end{{{latex_environment}}}\n")
        self.next_table_colspec = _make_column_spec(rows[1:] or rows, is_long)
        node["ids"] = []
        super().visit_table(node)

    def depart_table(self, node: nodes.Element) -> None:
        super().depart_table(node)
        self.body.append(self.context.pop())

    def visit_literal_block(self, node: nodes.Element) -> None:
        lines = node.astext().split("\n")
        # No float may split a listing: a short one stays on one page, a long one follows them.
        if len(lines) <= MAX_UNBROKEN_LISTING_LINES or self.no_latex_floats:
            self.body.append(f"\n\\aekeep{{{min(len(lines), MAX_UNBROKEN_LISTING_LINES)}}}")
        else:
            self.body.append("\n\\FloatBarrier")
        self.body.append(f"\\aefitcode{{{max(map(len, lines))}}}")
        node.rawsource = node.astext()  # otherwise Sphinx treats it as a parsed literal
        super().visit_literal_block(node)


def _estimate_width_in_characters(node: nodes.Node) -> int:
    """Return the approximate typeset width of ``node``, in characters."""
    if isinstance(node, nodes.math):
        return len(to_text(node.astext()))
    return (
        len(node)
        if isinstance(node, nodes.Text)
        else sum(map(_estimate_width_in_characters, node.children))
    )


def _make_column_spec(body_rows: list[Any], is_long: bool) -> str:
    """Return a table's LaTeX column specification: wrapping columns if it is long or wide."""
    columns = list(zip(*body_rows, strict=True))
    column_widths = [max(map(_estimate_width_in_characters, column)) for column in columns]
    if not is_long and max(column_widths) <= MAX_UNWRAPPED_COLUMN_WIDTH:
        return "".join("R" if "text-right" in column[0]["classes"] else "L" for column in columns)
    column_weights = [round(max(width, 6) ** 0.7) for width in column_widths]
    alignment_prefix = r">{\raggedright\arraybackslash}"
    return "".join(
        rf"{alignment_prefix}\X{{{weight}}}{{{sum(column_weights)}}}" for weight in column_weights
    )


def configure_latex(app: Sphinx, config: Config) -> None:
    texescape.init()
    title_fields = [config.html_title, config.author, get_book(app).edition, config.copyright]
    title_fields += [config.html_baseurl, config.aebook_licence]
    title_arguments = "".join(f"{{{texescape.escape(text, 'xelatex')}}}" for text in title_fields)
    config.latex_engine = "xelatex"
    config.latex_documents = [(config.root_doc, TEX_FILENAME, "", "", "manual")]
    config.latex_domain_indices = False
    config.latex_table_style = ["booktabs"]
    config.pygments_style = "default"
    unused_elements = ["babel", "polyglossia", "fncychap", "fontpkg", "makeindex", "printindex"]
    config.latex_elements = dict.fromkeys(unused_elements, "") | {
        "papersize": "a4paper",
        "pointsize": "11pt",
        "extraclassoptions": "oneside",
        "preamble": Path(__file__).with_name("preamble.tex").read_text(encoding="utf-8"),
        "maketitle": rf"\aetitle{title_arguments}",
        "tableofcontents": r"\aecontents",
    }


def setup(app: Sphinx) -> ExtensionMetadata:
    app.set_translator("latex", BookTranslator)
    block_classes = [*proof_nodes.NODE_TYPES.values(), proof_nodes.unenumerable_node]
    block_classes += [exercise_nodes.exercise_node, exercise_nodes.exercise_enumerable_node]
    visitor_name_by_class = dict.fromkeys(block_classes, "admonition") | {
        proof_nodes.proof_node: "proof",
        exercise_nodes.solution_node: "solution",
        exercise_nodes.exercise_latex_number_reference: "number_reference",
    }
    for node_class, visitor_name in visitor_name_by_class.items():
        visit, depart = (
            getattr(BookTranslator, f"{method_prefix}_{visitor_name}")
            for method_prefix in ("visit", "depart")
        )
        app.add_node(node_class, override=True, latex=(visit, depart))
    app.add_post_transform(ApplyPrintLayout)
    app.connect("config-inited", configure_latex, priority=900)
    return {"parallel_read_safe": True}
