"""Registers the theme's static files and templates, and removes the stock theme's assets."""

import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from aebook.site.output import collect_relative_file_paths
from aebook.site.sphinx_ext.events import TemplateContext
from aebook.site.sphinx_ext.state import get_output_files_not_from_build

STATIC_DIRECTORY = Path(__file__).with_name("static")
TEMPLATES_DIRECTORY = Path(__file__).with_name("templates")
SCRIPTS = ["book.js", "evidence.js", "explorable.js", "figures.js"]  # in dependency order
#: The only files that are kept from Sphinx, the stock theme and other extensions.
KEPT_STOCK_STYLESHEETS = {
    "pygments.css",
    "styles/pydata-sphinx-theme.css",
    "styles/sphinx-book-theme.css",
}


def register_assets(app: Sphinx, config: Config) -> None:
    """Add the theme's files to ``config``. A book's own file of the same name takes precedence."""
    static_paths = list(config.html_static_path)
    if "book/_static" in static_paths and not Path(app.confdir, "book/_static").is_dir():
        static_paths.remove("book/_static")  # where edition 2.0.1 kept the theme's files
    config.html_static_path = [str(STATIC_DIRECTORY), *static_paths]  # the last copy wins
    config.templates_path = [*config.templates_path, str(TEMPLATES_DIRECTORY)]  # the first wins
    config.html_sidebars = {"**": ["contents.html"]} | config.html_sidebars
    config.html_css_files = _prepend_assets(["book.css"], {}, config.html_css_files)
    config.html_js_files = _prepend_assets(SCRIPTS, {"defer": "defer"}, config.html_js_files)


def _prepend_assets(
    filenames: list[str], attributes: dict[str, str], configured_assets: list[Any]
) -> list[Any]:
    """Return ``filenames`` followed by the other configured assets, so that none loads twice."""
    assets = [(filename, dict(attributes)) for filename in filenames]
    for asset in configured_assets:
        if (asset if isinstance(asset, str) else asset[0]) not in filenames:
            assets.append(asset)
    return assets


def _list_allowed_assets(app: Sphinx) -> set[str]:
    """Return the paths under ``_static`` that a page may load."""
    allowed_paths = KEPT_STOCK_STYLESHEETS | collect_relative_file_paths(STATIC_DIRECTORY)
    for directory in map(Path, app.config.html_static_path):
        if not directory.is_absolute():  # extensions add absolute paths
            allowed_paths |= collect_relative_file_paths(Path(app.srcdir, directory))
    return allowed_paths


def filter_page_assets(app: Sphinx, _docname: str, context: TemplateContext) -> None:
    allowed_paths = {f"_static/{filename}" for filename in _list_allowed_assets(app)}
    for key in ("css_files", "script_files"):
        context[key] = [asset for asset in context[key] if asset.filename in allowed_paths]


def remove_unused_assets(app: Sphinx) -> None:
    static_directory = Path(app.outdir, "_static")
    for filename in collect_relative_file_paths(static_directory) - _list_allowed_assets(app):
        if f"_static/{filename}" not in get_output_files_not_from_build(app):
            (static_directory / filename).unlink()
    for path in list(static_directory.iterdir()):
        if path.is_dir() and not collect_relative_file_paths(path):
            shutil.rmtree(path)
