"""Resolves ``{numref}`` from data collected at read time.

Sphinx's standard domain unpickles the whole target page for each reference.
"""

from contextlib import suppress

from docutils import nodes
from sphinx import addnodes
from sphinx.builders import Builder
from sphinx.domains.std import StandardDomain
from sphinx.environment import BuildEnvironment


class IndexedStandardDomain(StandardDomain):
    """The ``std`` domain, with an index of the nodes that can have a number."""

    def process_doc(self, env: BuildEnvironment, docname: str, document: nodes.document) -> None:
        super().process_doc(env, docname, document)
        numbered_node_by_anchor = self.data.setdefault("numbered_nodes", {})[docname] = {}
        for anchor, node in document.ids.items():
            if kind := self.get_enumerable_node_type(node):
                numbered_node_by_anchor[anchor] = kind, nodes.Element(ids=node["ids"])

    def resolve_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        typ: str,
        target: str,
        node: addnodes.pending_xref,
        contnode: nodes.Element,
    ) -> nodes.Element | None:
        """Resolve a valid ``%s`` reference from the index. Sphinx handles and reports the rest."""
        if typ == "numref" and env.config.numfig:
            with suppress(KeyError, ValueError, TypeError):
                docname, anchor = self.anonlabels[target]
                kind, target_node = self.data["numbered_nodes"][docname][anchor]
                number_parts = self.get_fignumber(env, builder, kind, docname, target_node)
                title_template = (
                    contnode.astext() if node["refexplicit"] else env.config.numfig_format[kind]
                )
                if number_parts and "{" not in title_template:
                    text = title_template % ".".join(map(str, number_parts))
                    options = {"nodeclass": addnodes.number_reference, "title": title_template}
                    return self.build_reference_node(
                        fromdocname, builder, docname, anchor, text, typ, **options
                    )
        return super().resolve_xref(env, fromdocname, builder, typ, target, node, contnode)
