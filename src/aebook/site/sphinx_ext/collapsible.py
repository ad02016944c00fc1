"""Renders solutions and dropdown proofs as ``<details>``, which needs no script."""

from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_exercise.nodes import solution_node
from sphinx_proof.nodes import proof_node


def find_proof_and_exercise_bodies(document: nodes.document) -> list[nodes.section]:
    """Return the sections, with duplicate ids, that hold the bodies of proofs and exercises."""
    body_ids = (["proof-content"], ["exercise-content"], ["solution-content"])
    return [section for section in document.findall(nodes.section) if section["ids"] in body_ids]


class CollapseSolutionsAndProofs(SphinxPostTransform):
    default_priority = 30  # after sphinx-exercise has resolved its titles
    formats = ("html",)

    def run(self, **_: Any) -> None:
        for body in find_proof_and_exercise_bodies(self.document):
            body.parent.replace(body, nodes.container("", *body.children, classes=["body"]))
        for solution in list(self.document.findall(solution_node)):
            solution.parent.replace(
                solution, _wrap_in_html_details("solution", "Solution", solution[1:])
            )
        for proof in list(self.document.findall(proof_node)):
            proof_children = proof[0].children
            first_text_node = next(proof.findall(nodes.Text))
            if "dropdown" in proof[0]["classes"]:
                first_text_node.parent.replace(
                    first_text_node, nodes.Text(first_text_node.removeprefix("Proof. "))
                )
                proof.parent.replace(
                    proof, _wrap_in_html_details("proof-body", "Proof", proof_children)
                )
            else:
                proof_label = nodes.emphasis(text="Proof.")
                first_text_node.parent.replace(
                    first_text_node,
                    [proof_label, nodes.Text(first_text_node.removeprefix("Proof."))],
                )
                proof.parent.replace(
                    proof, nodes.container("", *proof_children, classes=["proof-body"])
                )


def _wrap_in_html_details(
    css_class: str, summary: str, content: list[nodes.Node]
) -> list[nodes.Node]:
    start_tag = f'<details class="{css_class}"><summary>{summary}</summary>'
    end_tag = nodes.raw("", "</details>", format="html")
    return [nodes.raw("", start_tag, format="html"), *content, end_tag]
