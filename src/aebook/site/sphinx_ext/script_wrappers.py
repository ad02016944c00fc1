"""Wraps each file that a page must read in a script, ``FILE.js``, which loads on demand.

A page on file:// can load a script, but can neither fetch nor download a file.
"""

import json
from pathlib import Path

from sphinx.application import Sphinx

from aebook.site.output import collect_relative_file_paths
from aebook.site.sphinx_ext.state import get_output_files_not_from_build

WRAPPED_SUFFIXES = (".ipynb", ".light.svg")


def sync_js_wrappers_for_data_files(app: Sphinx) -> None:
    """Write the wrappers, and delete those whose original no longer exists."""
    filenames = collect_relative_file_paths(Path(app.outdir)) - get_output_files_not_from_build(app)
    for filename in filenames:
        wrapped_filename = filename.removesuffix(".js")
        if filename.endswith(WRAPPED_SUFFIXES) and ".backdrop." not in filename:
            content_literal = json.dumps(Path(app.outdir, filename).read_text(encoding="utf-8"))
            script = f"document.currentScript.twin = {content_literal};\n"
            Path(app.outdir, f"{filename}.js").write_bytes(script.encode())
        elif wrapped_filename.endswith(WRAPPED_SUFFIXES) and wrapped_filename not in filenames:
            Path(app.outdir, filename).unlink()
