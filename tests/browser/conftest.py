"""Fixtures for Chromium and for the built site. ``AEBOOK_SITE`` overrides the site's directory."""

import json
import os
import re
import shutil
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
SITE = Path(os.environ.get("AEBOOK_SITE", ROOT / "_build" / "html")).resolve()
PAGE_PATHS = sorted(path.relative_to(SITE).as_posix() for path in SITE.glob("book/*.html"))
URL_PREFIX = "/courses/autoencoders"
BLANK_PAGE = "blank"  # has the site's origin, so it can inspect the site's pages in an iframe
FIGURE_SCRIPT_PATTERN = re.compile(r'<script defer src="[./]*_figures/([\w-]+)\.js">')


def skip_unless_ci(reason):
    """Skip the test, or fail it in CI, where every prerequisite must be installed."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_program(*program_names):
    """Return the path of the first of ``program_names`` that is on PATH."""
    for name in program_names:
        if path := shutil.which(name):
            return path
    return skip_unless_ci(f"this test needs {program_names[0]} on PATH")


def wait_for_render(page):
    """Wait until the fonts that ``page`` needs have loaded, and it has been painted."""
    page.evaluate("""async () => {
        document.body.getBoundingClientRect();  // layout triggers font loading
        await document.fonts.ready;
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    }""")


def find_explorable_urls():
    """Return the URL of the page of each interactive figure, by the figure's id."""
    url_by_figure_id = {}
    for page_path in PAGE_PATHS:
        for figure_id in FIGURE_SCRIPT_PATTERN.findall((SITE / page_path).read_text("utf-8")):
            url_by_figure_id[figure_id] = (SITE / page_path).as_uri()
    return url_by_figure_id


def pytest_generate_tests(metafunc):
    if "page_path" in metafunc.fixturenames:
        metafunc.parametrize("page_path", [*PAGE_PATHS, "search.html"])
    if "figure_id" in metafunc.fixturenames:
        metafunc.parametrize("figure_id", list(find_explorable_urls()))


@pytest.fixture(scope="session")
def site():
    if not PAGE_PATHS:
        skip_unless_ci(f"there is no site in {SITE}: run `aebook build` first")
    return SITE


@pytest.fixture(scope="session")
def edition(site):
    return json.loads((site / "results.json").read_bytes())["edition"]


@pytest.fixture(scope="session")
def explorable_urls(site):
    return find_explorable_urls()


class PrefixedRequestHandler(SimpleHTTPRequestHandler):
    """Serves a directory under ``URL_PREFIX`` only."""

    def do_GET(self):
        if self.path != f"{URL_PREFIX}/{BLANK_PAGE}":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        return self.wfile.write(b"<!doctype html><body>")

    def translate_path(self, path):
        has_prefix = path.startswith(f"{URL_PREFIX}/")
        return super().translate_path(path.removeprefix(URL_PREFIX) if has_prefix else "/missing")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site_url(site):
    handler = partial(PrefixedRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{URL_PREFIX}"
        server.shutdown()


# Module scope, because Playwright's event loop would break the notebook tests that run later.
@pytest.fixture(scope="module")
def chromium():
    executable_path = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable_path, args=["--disable-gpu"]
        )
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """A page factory. A console error, failed request or external request fails the test."""
    browser_errors = []

    def record_and_abort_external_request(route):
        browser_errors.append(f"external request for {route.request.url}")
        route.abort()

    def record_console_error(message):
        if message.type == "error":
            browser_errors.append(message.text)

    def record_failed_response(response):
        if response.status >= 400:
            browser_errors.append(response.url)

    def open_page_recording_errors(url, width=1280, **options):
        context = chromium.new_context(viewport={"width": width, "height": 800}, **options)
        page = context_stack.enter_context(context).new_page()
        base_url = "file://" if url.startswith("file:") else url.split(URL_PREFIX)[0] + URL_PREFIX
        page.route(
            re.compile(f"^(?!{re.escape(base_url)}|blob:)"), record_and_abort_external_request
        )
        page.on("console", record_console_error)
        page.on("pageerror", lambda error: browser_errors.append(str(error)))
        page.on("response", record_failed_response)
        page.goto(url)
        return page

    with ExitStack() as context_stack:
        yield open_page_recording_errors
    assert not browser_errors


@pytest.fixture
def themed_book(tiny_book):
    """The tiny book, with the real book's theme and metadata."""
    config_text = (
        (ROOT / "_config.yml").read_text(encoding="utf-8").partition("    aebook_preload:")[0]
    )
    config_lines = [line for line in config_text.splitlines(keepends=True) if "bibtex" not in line]
    tiny_book.write("_config.yml", "".join(config_lines))
    return tiny_book
