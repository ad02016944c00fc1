"""The ``{source}`` directive, which includes code by its qualified name."""

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from aebook.site.parsing.listings import get_source_code


class SourceDirective(SphinxDirective):
    """``{source} package.module.function``."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        try:
            code = get_source_code(self.arguments[0])
        except LookupError as error:
            raise self.error(str(error)) from None
        origin_paragraph = nodes.paragraph(
            "", "", nodes.literal(text=self.arguments[0]), classes=["origin"]
        )
        listing = nodes.literal_block(code, code, language="python")
        return [nodes.container("", origin_paragraph, listing, classes=["source"])]
