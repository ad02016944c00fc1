"""The ``{api}`` directive, which generates a reference from docstrings."""

import re
import textwrap
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.statemachine import StringList
from sphinx import addnodes
from sphinx.ext.napoleon import Config, NumpyDocstring
from sphinx.util.docutils import SphinxDirective

from aebook.site.parsing import api
from aebook.site.parsing.api import ApiEntry

# In prose, |x|, x* and mean_ are not reStructuredText. The group `code` is left unchanged.
ACCIDENTAL_MARKUP = re.compile(
    r"(?P<code>``.+?``|^ *>>>.*?(?:\n\n|\Z))|[|*]|(?<=\w)_\b", re.S | re.M
)


def _convert_docstring_to_rst(docstring: str) -> str:
    text = ACCIDENTAL_MARKUP.sub(lambda match: match["code"] or f"\\{match[0]}", docstring)
    napoleon_config: Any = Config(napoleon_use_ivar=True, napoleon_use_rtype=False)
    return str(NumpyDocstring(text, napoleon_config))


def _format_import_statement(entry: ApiEntry) -> str:
    return "from {} import {}".format(*entry.anchor.rsplit(".", 1))


def _render_inherited_methods(entry: ApiEntry) -> str:
    """Return a paragraph for each base class, with links to this package's methods."""
    package = entry.anchor.partition(".")[0]
    method_links_by_base: dict[str, list[str]] = {}
    for method in entry.inherited:
        base_class_path = method.canonical_path.rpartition(".")[0]
        if base_class_path.startswith(f"{package}."):
            method_links_by_base.setdefault(base_class_path, []).append(
                f":py:meth:`~{method.canonical_path}`"
            )
        else:
            method_links_by_base.setdefault(base_class_path, []).append(
                f"``{method.name}{method.signature}``"
            )
    return "\n\n".join(
        f"From ``{base_class_path}``: {', '.join(method_links)}."
        for base_class_path, method_links in method_links_by_base.items()
    )


def _render_entry_as_rst(entry: ApiEntry, *, is_member: bool = False) -> str:
    """Return the reStructuredText for ``entry`` and its exported members."""
    is_alias = entry.canonical_path != entry.anchor
    canonical_option = f":canonical: {entry.canonical_path}\n" if is_alias else ""
    rst_paragraphs = [] if is_member else [f"``{_format_import_statement(entry)}``"]
    rst_paragraphs.append(_convert_docstring_to_rst(entry.text))
    for member in entry.members:
        if member.is_exported:
            rst_paragraphs.append(_render_entry_as_rst(member, is_member=True))
    body = "\n\n".join([*rst_paragraphs, _render_inherited_methods(entry)])
    directive_line = f".. py:{entry.kind}:: {entry.name}{entry.signature}\n"
    return directive_line + textwrap.indent(f"{canonical_option}\n{body}\n", "   ")


class ApiDirective(SphinxDirective):
    """``{api} package``: a section for each module of the package that has an ``__all__``.

    With ``:exports:``, the package's own ``__all__`` instead. A name that the top-level package
    exports is documented only there.
    """

    required_arguments = 1
    option_spec: ClassVar = {"exports": directives.flag}

    def run(self) -> list[nodes.Node]:
        try:
            entries = api.load_api_entries(self.arguments[0], "exports" in self.options)
        except LookupError as error:
            raise self.error(str(error)) from None
        if "exports" in self.options:
            return self._render_entries_as_nodes(self.arguments[0], "", entries)
        stubs = []
        for module in entries:
            if not module.is_exported:
                stubs += self._make_unexported_name_stubs(module)
        return [*stubs, *(self._make_section(module) for module in entries if module.is_exported)]

    def _make_section(self, module: ApiEntry) -> nodes.section:
        name = module.anchor.removeprefix("module-")
        section = nodes.section("", nodes.title(text=name), ids=[module.anchor])
        self.env.domains["py"].note_module(name, module.anchor, "", "", False)
        self.env.domains["py"].note_object(name, "module", module.anchor)
        section += self._render_entries_as_nodes(name, module.text, module.members)
        return section

    def _render_entries_as_nodes(
        self, module_name: str, docstring: str, entries: list[ApiEntry]
    ) -> list[nodes.Node]:
        rst_paragraphs = [
            f".. py:currentmodule:: {module_name}",
            _convert_docstring_to_rst(docstring),
        ]
        rst_paragraphs += [_render_entry_as_rst(entry) for entry in entries if entry.is_exported]
        container = nodes.Element()
        directive_lines = ["~~~~{eval-rst}", *"\n\n".join(rst_paragraphs).splitlines(), "~~~~"]
        self.state.nested_parse(StringList(directive_lines), self.content_offset, container)
        _link_annotations_to_exported_classes(container, entries)
        stubs = [stub for entry in entries for stub in self._make_unexported_name_stubs(entry)]
        return [*container.children, *stubs]

    def _make_unexported_name_stubs(
        self, entry: ApiEntry, parent: ApiEntry | None = None
    ) -> list[nodes.Node]:
        """Return a line for each unexported name, which is visible only as a link's target."""
        stubs = [
            stub
            for member in entry.members
            for stub in self._make_unexported_name_stubs(member, entry)
        ]
        if entry.is_exported:
            return stubs
        name = entry.anchor.removeprefix("module-")
        # Sphinx's search skips aliased objects.
        self.env.domains["py"].note_object(name, entry.kind, entry.anchor, aliased=True)
        summary = re.sub(r":\w+:`~?|`", "", " ".join(entry.text.partition("\n\n")[0].split()))
        stub = nodes.paragraph(ids=[entry.anchor], classes=["moved"])
        stub += [nodes.literal(text=name + entry.signature), nodes.Text(f" {summary} ")]
        if entry.kind != "module":
            is_member = entry.kind in ("method", "attribute", "property")
            stub += nodes.literal(
                text=_format_import_statement(parent if is_member and parent else entry)
            )
        return [stub, *stubs]


def _link_annotations_to_exported_classes(
    container: nodes.Element, entries: list[ApiEntry]
) -> None:
    """Link annotations to the package's exported classes, and make the others plain text."""
    path_by_type_name: dict[str, str] = {}
    for entry in api.walk_exported_entries(entries):
        path_by_type_name |= entry.types
    for reference in list(container.findall(addnodes.pending_xref)):
        if "refwarn" in reference:  # an explicit role in a docstring
            continue
        class_path = path_by_type_name.get(reference["reftarget"], "")
        if entries and api.is_exported_class(
            class_path, package=entries[0].anchor.partition(".")[0]
        ):
            reference["reftarget"] = class_path
        else:
            reference.replace_self(reference.children)
