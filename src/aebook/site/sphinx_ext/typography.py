"""Prevents a line break between an inline formula and its adjacent punctuation."""

import re
from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from aebook.site.sphinx_ext.claims import claim_mark


class WrapInlineFormulasInNoWrapSpans(SphinxPostTransform):
    """Wrap each inline formula, with adjacent characters and claim marks, in a no-wrap span."""

    default_priority = 500
    formats = ("html",)

    def run(self, **_: Any) -> None:
        for formula in list(self.document.findall(nodes.math)):
            parent = formula.parent
            formula_index = parent.index(formula)
            preceding_nodes, following_nodes = parent[:formula_index], parent[formula_index + 1 :]
            no_wrap_nodes: list[nodes.Node] = [formula]
            if preceding_nodes and isinstance(preceding_nodes[-1], nodes.Text):
                leading_text, last_word = re.split(r"(?<!\S)(?=\S*\Z)", preceding_nodes[-1])
                preceding_nodes[-1] = nodes.Text(leading_text)
                no_wrap_nodes.insert(0, nodes.Text(last_word))
            while following_nodes and isinstance(
                following_nodes[0], nodes.Text | nodes.target | claim_mark
            ):
                space_match = (
                    re.search(r"\s", following_nodes[0])
                    if isinstance(following_nodes[0], nodes.Text)
                    else None
                )
                if space_match:
                    no_wrap_nodes.append(nodes.Text(space_match.string[: space_match.start()]))
                    following_nodes[0] = nodes.Text(space_match.string[space_match.start() :])
                    break
                no_wrap_nodes.append(following_nodes.pop(0))
            parent[:] = [
                *preceding_nodes,
                nodes.inline("", "", *no_wrap_nodes, classes=["together"]),
                *following_nodes,
            ]
