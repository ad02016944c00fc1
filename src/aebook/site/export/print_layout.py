"""Restructures the doctree for print: no hidden cells or API pages, and solutions at the end."""

from itertools import pairwise
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_exercise.nodes import solution_node
from sphinx_proof.nodes import proof_node

from aebook.site.sphinx_ext.collapsible import find_proof_and_exercise_bodies


class page_number_reference(nodes.Inline, nodes.Element):
    """The number of the page that contains ``refuri``."""


class solutions_chapter(nodes.Element):
    """The final chapter, with a ``solution_group`` for each page that has solutions."""


class solution_group(nodes.Element):
    """The solutions moved from the page ``docname``, whose numbers and links they keep."""


class ApplyPrintLayout(SphinxPostTransform):
    default_priority = 30  # after sphinx-exercise has resolved its titles
    formats = ("latex",)

    def run(self, **_: Any) -> None:
        self._remove_api_pages()
        self._remove_hidden_cell_parts()
        self._unwrap_proof_and_exercise_bodies()
        self._move_solutions_to_final_chapter()
        for container in list(self.document.findall(nodes.container)):
            if "evidence" in container["classes"]:
                _condense_claim_entry(container)
        # Sphinx would move citations to the end, under its own heading.
        for citation in list(self.document.findall(nodes.citation)):
            citation.replace_self(nodes.container("", *citation[1:], classes=["citation"]))

    def _remove_api_pages(self) -> None:
        pages = self.document.findall(addnodes.start_of_file)
        api_pages = {page["docname"]: page for page in pages if page.next_node(addnodes.desc)}
        for page in api_pages.values():
            page.children = []
        for link in list(self.document.findall(nodes.reference)):
            if link.get("refuri", "").removeprefix("%").partition("#")[0] in api_pages:
                link.parent.replace(link, link.children)

    def _remove_hidden_cell_parts(self) -> None:
        """Remove the inputs and outputs that the site collapses."""
        cell_anchors = set()  # only the "its cell" links of claims point to these
        for cell in list(self.document.findall(nodes.container)):
            if cell.get("nb_element") == "cell_code":
                cell_anchors.update(cell["ids"])
                hidden_parts = cell.get("hide_mode", "").replace("all", "input+output").split("+")
                hidden_classes = [[f"cell_{part}"] for part in hidden_parts]
                children: list[Any] = cell.children
                visible_children = [
                    child for child in children if child["classes"] not in hidden_classes
                ]
                cell.parent.replace(cell, visible_children)
        for target in list(self.document.findall(nodes.target)):
            if target.get("refid") in cell_anchors:
                target.parent.remove(target)

    def _unwrap_proof_and_exercise_bodies(self) -> None:
        for body in find_proof_and_exercise_bodies(self.document):  # each would add a heading level
            body.parent.replace(body, body.children)
        for proof in list(self.document.findall(proof_node)):
            first_text_node = next(proof.findall(nodes.Text))
            first_text_node.parent.replace(
                first_text_node, nodes.Text(first_text_node.removeprefix("Proof.").lstrip())
            )
            proof[:] = proof[0].children

    def _move_solutions_to_final_chapter(self) -> None:
        """Move the solutions after the last page that has any, and give their page numbers."""
        solutions_node, last_page = solutions_chapter(), None
        for page in self.document.findall(addnodes.start_of_file):
            page_solutions = solution_group(docname=page["docname"])
            node_by_anchor = {
                anchor: node for node in page.findall(nodes.Element) for anchor in node["ids"]
            }
            for solution in list(page.findall(solution_node)):
                exercise_anchor = solution["target_label"]
                solution["ids"].append(f"solution-{exercise_anchor}")
                solution.parent.remove(solution)
                page_solutions += solution
                reference = page_number_reference(
                    refuri=f"%{page['docname']}#solution-{exercise_anchor}"
                )
                node_by_anchor[exercise_anchor] += nodes.container(
                    "", reference, classes=["pointer"]
                )
            if page_solutions.children:
                solutions_node.append(page_solutions)
                last_page = page
        if last_page:
            last_page.append(solutions_node)


def _condense_claim_entry(entry: Any) -> None:
    """Reduce ``entry`` to its name, page number and statements, and one paragraph of checks."""
    text_tags = ("paragraph", "math_block", "target")
    heading, *statements = [child for child in entry if child.tagname in text_tags]
    reference = page_number_reference(refuri=heading.next_node(nodes.reference)["refuri"])
    heading[:] = [heading.next_node(nodes.strong), nodes.Text(" "), reference, nodes.Text(" ")]
    if isinstance(statements[0], nodes.paragraph):
        heading += statements.pop(0).children
    for previous_node, statement in pairwise(statements):
        if previous_node.tagname == "target":
            link = statement.next_node(nodes.reference)
            link += [nodes.Text(" "), page_number_reference(refuri=link["refuri"])]
    checks_paragraph = nodes.paragraph()
    for check_paragraph in entry.next_node(nodes.bullet_list).findall(nodes.paragraph):
        checks_paragraph += [*check_paragraph.children, nodes.Text(" ")]
    entry[:] = [heading, *statements, nodes.container("", checks_paragraph, classes=["checks"])]
