"""The API reference's entries. griffe reads them statically, since importing torch is slow."""

import ast
import doctest
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import PathFinder
from typing import Any

import griffe
from sphinx.pycode import ModuleAnalyzer

#: Third-party modules whose inherited methods are listed. ``torch.nn.Module`` has too many.
EXTERNAL_BASE_MODULES = ["sklearn.base"]


@dataclass
class ApiEntry:
    """A module, or a definition in a module."""

    anchor: str  # the dotted import path
    kind: str  # an object type of Sphinx's Python domain
    is_exported: bool  # whether an ``__all__`` names it
    text: str = ""
    signature: str = ""
    canonical_path: str = ""  # the dotted path of the definition
    parameters: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # canonical paths of the annotations' names
    members: list[ApiEntry] = field(default_factory=list)
    inherited: list[ApiEntry] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.anchor.rpartition(".")[2]


@cache  # called by the validation stage and again by Sphinx
def load_api_entries(package: str, exports_only: bool = False) -> list[ApiEntry]:
    """Return the public modules under ``package`` or, with ``exports_only``, its ``__all__``."""
    root_name, _, subpath = package.partition(".")
    try:
        root_module = _load_package_with_griffe(root_name)
        module = root_module[subpath] if subpath else root_module
    except ImportError, KeyError:
        raise LookupError(f"there is no package {package}. Give its full dotted name.") from None
    if exports_only:
        return [_make_entry(module[name], is_exported=True) for name in module.exports or []]
    root_export_paths = {root_module[name].canonical_path for name in root_module.exports or []}
    return [
        _make_module_entry(submodule, root_export_paths)
        for submodule in _walk_public_leaf_modules(module)
    ]


def walk_exported_entries(entries: Iterable[ApiEntry]) -> Iterator[ApiEntry]:
    """Yield the exported ``entries`` and, recursively, their exported members."""
    for entry in entries:
        if entry.is_exported:
            yield entry
            yield from walk_exported_entries(entry.members)


def is_exported_class(path: str, package: str) -> bool:
    """Return whether the dotted ``path`` is a class in ``package`` that its module exports."""
    if not path.startswith(f"{package}."):
        return False
    definition = _load_package_with_griffe(package)[path.removeprefix(f"{package}.")]
    return bool(definition.is_class and definition.name in (definition.parent.exports or []))


@cache
def _load_package_with_griffe(name: str) -> Any:
    loader = griffe.GriffeLoader(allow_inspection=False)
    for module_name in EXTERNAL_BASE_MODULES:  # loading the whole library would take seconds
        library_name, _, submodule_name = module_name.partition(".")
        library_module: Any = loader.load(library_name, submodules=False)
        spec: Any = PathFinder.find_spec(module_name, [str(library_module.filepath.parent)])
        path, source = (
            library_module.filepath.with_name(f"{submodule_name}.py"),
            spec.loader.get_source(module_name),
        )
        library_module.set_member(
            submodule_name, griffe.visit(submodule_name, path, source, parent=library_module)
        )
    return loader.load(name, try_relative_path=False)


def _walk_public_leaf_modules(module: Any) -> Iterator[Any]:
    if not module.is_init_module:
        yield module
    for name, member in sorted(module.members.items()):
        if not member.is_alias and member.is_module and not name.startswith("_"):
            yield from _walk_public_leaf_modules(member)


def _list_public_members(parent: Any) -> list[Any]:
    return [member for name, member in parent.members.items() if not name.startswith("_")]


def _get_docstring(definition: Any) -> str:
    return definition.docstring.value if definition.docstring else ""


def _make_module_entry(module: Any, excluded_paths: set[str]) -> ApiEntry:
    members = [
        _make_entry(member, member.name in (module.exports or []))
        for member in _list_public_members(module)
        if not member.is_alias and member.path not in excluded_paths
    ]
    is_exported = any(member.is_exported for member in members)
    anchor = f"module-{module.path}"
    return ApiEntry(anchor, "module", is_exported, _get_docstring(module), members=members)


def _make_entry(member: Any, is_exported: bool) -> ApiEntry:
    definition = member.final_target if member.is_alias else member
    docstring = _get_docstring_with_doctest_imports(definition, member.path)
    entry = ApiEntry(member.path, _get_sphinx_object_type(definition), is_exported, docstring)
    entry.canonical_path = definition.path
    if definition.is_attribute or definition.is_type_alias:
        entry.text = docstring or _get_doc_comment(definition)
        return entry

    parameters = [item for item in definition.parameters if item.name not in ("self", "cls")]
    entry.parameters = [parameter.name for parameter in parameters]
    signature = definition.signature(name=" ").strip().removesuffix(" -> None")
    entry.signature = (
        signature.replace("(self, ", "(").replace("(cls, ", "(").replace("(self)", "()")
    )
    annotations = [parameter.annotation for parameter in parameters]
    for annotation in [*annotations, getattr(definition, "returns", None)]:
        if isinstance(annotation, griffe.Expr):
            for annotation_part in annotation.iterate(flat=True):
                if isinstance(annotation_part, griffe.ExprName):
                    entry.types[annotation_part.name] = annotation_part.canonical_path
    if definition.is_class:
        entry.members = [_make_entry(child, is_exported) for child in _list_public_members(member)]
        for child in entry.members:
            child.is_exported = is_exported and bool(child.text)
        entry.inherited = _list_inherited_methods(definition, entry.members)
    return entry


def _get_sphinx_object_type(definition: Any) -> str:
    if definition.is_class:
        return "class"
    if definition.is_function:
        return "method" if definition.parent.is_class else "function"
    if "property" in definition.labels:
        return "property"
    return "attribute" if definition.parent.is_class else "data"


def _list_inherited_methods(definition: Any, members: list[ApiEntry]) -> list[ApiEntry]:
    """Return the documented base-class methods that no documented one of ``members`` overrides."""
    documented_names = {member.name for member in members if member.text}
    method_by_name: dict[str, Any] = {}
    for base_class in definition.mro():
        for method in _list_public_members(base_class):
            if not method.is_attribute and method.name not in documented_names:
                method_by_name.setdefault(method.name, method)
    return [
        _make_entry(method, False)
        for _, method in sorted(method_by_name.items())
        if method.docstring
    ]


def _get_doc_comment(attribute: Any) -> str:
    """Return the ``#:`` comment of a constant or a field."""
    module, parent = attribute.module, attribute.parent
    comment_by_attribute = ModuleAnalyzer.for_file(
        str(module.filepath), module.path
    ).find_attr_docs()
    class_name = parent.name if parent.is_class else ""
    return " ".join(comment_by_attribute.get((class_name, attribute.name), [])).strip()


def _get_docstring_with_doctest_imports(definition: Any, public_path: str) -> str:
    """Return the docstring, with imports for the module globals that its examples use."""
    docstring = _get_docstring(definition)
    example_code = "".join(
        example.source for example in doctest.DocTestParser().get_examples(docstring)
    )
    used_names, bound_names = set(), set()
    for node in ast.walk(ast.parse(example_code)):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                bound_names.add(name)
            case ast.alias():
                bound_names.add(node.asname or node.name)
            case ast.Name():
                used_names.add(node.id)
    module, import_lines = definition.module, []
    for name in (used_names - bound_names) & module.members.keys():
        dotted_path = public_path if module.members[name] is definition else module.resolve(name)
        parent_path, _, imported_name = dotted_path.rpartition(".")
        import_line = (
            f"from {parent_path} import {imported_name}" if parent_path else f"import {dotted_path}"
        )
        import_lines.append(import_line if imported_name == name else f"{import_line} as {name}")
    import_lines.sort(key=lambda import_line: (import_line.startswith("from"), import_line))
    return docstring.replace(
        ">>> ", "".join(f">>> {import_line}\n" for import_line in import_lines) + ">>> ", 1
    )
