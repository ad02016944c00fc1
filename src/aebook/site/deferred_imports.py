"""Imports myst-nb without its executors, through the interpreter's lazy import filter."""

import sys
from importlib import import_module

#: A build executes the chapters itself, and these modules import a database library.
UNUSED_MODULES = {"myst_nb.core.execute.cache", "myst_nb.core.execute.direct"}


def import_myst_nb() -> None:
    """Import myst-nb's execution package, with its imports of ``UNUSED_MODULES`` lazy."""
    sys.set_lazy_imports_filter(lambda _importer, name, _fromlist: name in UNUSED_MODULES)
    sys.set_lazy_imports("all")
    try:
        import_module("myst_nb.core.execute")
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)
