"""Checks of the site's files that need no browser."""

import shutil
import sys
import tomllib
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import yaml

ROOT = Path(__file__).parents[2]


class IdAndUrlCollector(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.urls = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.ids += [value for key, value in attrs if key == "id"]
        self.urls += [value for key, value in attrs if key in ("href", "src", "action")]


def test_site_has_no_broken_internal_link(site):
    collector_by_path = {path: IdAndUrlCollector(path) for path in site.rglob("*.html")}
    for path, link_collector in collector_by_path.items():
        assert len(link_collector.ids) == len(set(link_collector.ids)), path
        for url in (url for url in map(urlsplit, set(link_collector.urls)) if not url.scheme):
            target_path = (path.parent / unquote(url.path)).resolve() if url.path else path
            assert target_path.is_file(), (path, url)
            assert target_path.is_relative_to(site), (path, url)
            assert (
                not url.fragment or unquote(url.fragment) in collector_by_path[target_path].ids
            ), (path, url)


def test_site_has_no_unused_asset_or_local_path(site):
    for path in (path for path in site.rglob("*") if path.is_file()):
        name = path.relative_to(site).as_posix()
        assert not any(
            unused_asset_name in name
            for unused_asset_name in ("fontawesome", "thebe", "bootstrap", ".map")
        )
        for directory in (ROOT, site, Path(sys.prefix, "lib")):
            assert f"{directory}/".encode() not in path.read_bytes(), name


def test_cold_build_is_reproducible(themed_book):
    themed_book.append(":::{api} aebook.data\n:::\n\n:::{citation}\n:::")
    site_files_by_build = []
    for hash_seed in "12":
        shutil.rmtree(themed_book.root / "_build", ignore_errors=True)
        themed_book.run_successfully(env=themed_book.environment | {"PYTHONHASHSEED": hash_seed})
        site_files_by_build.append(themed_book.read_files())
    assert site_files_by_build[0] == site_files_by_build[1]


def test_citation_file_matches_version():
    citation_metadata = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert (
        citation_metadata["version"]
        == citation_metadata["preferred-citation"]["edition"]
        == version
    )
