"""A book's directories, configuration, table of contents and edition number."""

import os
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from platformdirs import user_cache_path
lazy from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml

from aebook.site.errors import BookError
from aebook.site.hashing import compute_hash

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
BUNDLED_PROJECT_DIRECTORY = PACKAGE_DIRECTORY / "_project"


def list_non_hidden_files(directory: Path) -> list[Path]:
    """Return the sorted files under ``directory``, except hidden files and bytecode."""
    paths = []
    for path in directory.rglob("*"):
        parts = path.relative_to(directory).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            paths.append(path)
    return sorted(paths)


def get_page_slug(page: str) -> str:
    """Return the name of ``page`` as used in anchors, file names and commands.

    >>> get_page_slug("book/pca"), get_page_slug("book/vae/intro")
    ('pca', 'vae-intro')
    """
    return page.removeprefix("book/").replace("/", "-")


@dataclass(frozen=True)
class Project:
    """A directory that contains ``_config.yml``, ``_toc.yml`` and ``book/``."""

    root: Path

    @classmethod
    def find(cls, start: Path) -> Project:
        """Return the checkout that contains ``start``, or else the book bundled in the package."""
        fallback_roots = [BUNDLED_PROJECT_DIRECTORY, PACKAGE_DIRECTORY.parents[1]]
        for root in [start, *start.parents, *fallback_roots]:
            config_path = root / "_config.yml"
            if config_path.is_file() and b"aebook.site.extension" in config_path.read_bytes():
                return cls(root)
        raise BookError(f"no _config.yml at or above {start} names aebook.site.extension")

    @property
    def is_checkout(self) -> bool:
        return self.root != BUNDLED_PROJECT_DIRECTORY

    @property
    def has_different_aebook_source(self) -> bool:
        """Whether ``src/aebook`` is a package other than the one that is running."""
        package_directory = self.root / "src" / "aebook"
        is_runnable = all(
            (package_directory / name).is_file() for name in ("__init__.py", "__main__.py")
        )
        return is_runnable and package_directory.resolve() != PACKAGE_DIRECTORY

    @property
    def build_directory(self) -> Path:
        """The default parent directory of build output."""
        return (self.root if self.is_checkout else Path.cwd()) / "_build"

    @property
    def workspace(self) -> Path:
        """The directory of intermediate files; outside an installation or a read-only checkout."""
        if self.is_checkout and os.access(self.root, os.W_OK):
            return self.build_directory / ".aebook"
        return user_cache_path("aebook") / compute_hash(str(self.root))[:12]

    @property
    def cache_directory(self) -> Path:
        return self.workspace / "cache"

    @property
    def record_path(self) -> Path:
        return self.root / "book" / "results.json"

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(yaml.safe_load((self.root / "_config.yml").read_bytes()))
        except yaml.YAMLError as error:
            raise BookError(f"_config.yml is not valid YAML: {error}") from None

    def get_sphinx_setting(self, name: str, default: Any) -> Any:
        """Return the value of ``name`` under ``sphinx: config:``, or ``default`` if it is empty."""
        return (self.config["sphinx"].get("config") or {}).get(name) or default

    @cached_property
    def pages(self) -> list[str]:
        """The page names in reading order, each of the form ``book/name``."""
        try:
            site_map = parse_toc_yaml(self.root / "_toc.yml")
        except (OSError, MalformedError, yaml.YAMLError) as error:
            raise BookError(f"cannot read _toc.yml: {error}") from None
        pages = [name.removesuffix(".md") for name in site_map]
        pages_by_slug: dict[str, str] = {}
        for page in pages:
            first_page_with_slug = pages_by_slug.setdefault(get_page_slug(page), page)
            if first_page_with_slug != page:
                raise BookError(
                    f"_toc.yml: {first_page_with_slug} and {page} would share anchors. Rename one."
                )
        return pages

    def resolve_page_name(self, name: str) -> str:
        """Return the page identified by a ``name`` such as ``pca`` or ``book/pca.md``."""
        slug = get_page_slug(Path(name).as_posix().removesuffix(".md"))
        basename = Path(name).name.removesuffix(".md")
        matching_pages = [page for page in self.pages if get_page_slug(page) == slug]
        matching_pages = matching_pages or [
            page for page in self.pages if Path(page).name == basename
        ]
        if len(matching_pages) == 1:
            return matching_pages[0]
        reason = "several chapters are called" if matching_pages else "there is no chapter"
        choices_text = ", ".join(map(get_page_slug, matching_pages or self.pages))
        raise BookError(f"{reason} '{name}'. Choose from: {choices_text}")

    @cached_property
    def edition(self) -> str:
        """The version in ``pyproject.toml``, which takes precedence over the installed version."""
        edition, path = None, self.root / "pyproject.toml"
        if path.is_file():
            try:
                pyproject = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except ValueError as error:
                raise BookError(f"pyproject.toml is not valid TOML: {error}") from None
            edition = pyproject.get("project", {}).get("version")
        edition = edition or version("aebook")
        if not (isinstance(edition, str) and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.+-]*", edition)):
            raise BookError(
                f"pyproject.toml: version={edition!r} is not a valid edition number. "
                'Put it in quotes, and use only letters, digits, ".", "+" and "-".'
            )
        return edition
