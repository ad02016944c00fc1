"""Looks up source code by dotted name, for the ``{source}`` directive."""

import ast
import re
import textwrap
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

#: A docstring with parameters or examples. Group 1 is its summary line, which a listing keeps.
LONG_DOCSTRING_PATTERN = re.compile(
    r'("""[^\n]*)(?<!""")\n\n(?:(?!""").)*?(?::param |>>> )(?:(?!""").)*"""', re.S
)


def get_source_code(name: str) -> str:
    """Return the source of the function, class or method ``name``, without importing it."""
    name_parts, search_path, module_path = name.split("."), None, None
    while name_parts and (spec := PathFinder.find_spec(name_parts[0], search_path)):
        name_parts, module_path = name_parts[1:], spec.origin
        search_path = list(spec.submodule_search_locations or [])
    module_source = (
        Path(module_path).read_text(encoding="utf-8") if module_path and name_parts else ""
    )
    node: Any = ast.parse(module_source)
    for part in name_parts or [""]:
        node = next((child for child in node.body if getattr(child, "name", None) == part), None)
        if node is None:
            raise LookupError(f"there is no function or class {name}. Give its full dotted name.")
    first_line = min(definition_node.lineno for definition_node in [node, *node.decorator_list])
    code = textwrap.dedent("\n".join(module_source.splitlines()[first_line - 1 : node.end_lineno]))
    return LONG_DOCSTRING_PATTERN.sub(r'\1"""', code)
