"""Checks that apply to every page of the built site."""

import json
from pathlib import Path

import pybtex.database
from axe_playwright_python.sync_playwright import Axe

from aebook.figures.style import BACKGROUND, DARK_COLOURS

from .conftest import wait_for_render

EXPAND_DETAILS_SCRIPT = (
    "document.querySelectorAll('article details').forEach(details => details.open = true)"
)
GET_OVERFLOW_SCRIPT = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# axe-core's time is superlinear in the page size, so remove repetitive content: the insides of
# formulas, all but one code token of each colour, and the later entries of the generated lists.
PRUNE_DOM_SCRIPT = """() => {
    const queryAll = selector => [...document.querySelectorAll(selector)], colours = new Set();
    const entries = queryAll(".evidence, div.evaluated, section > dl.py");
    for (const entry of entries.slice(20)) entry.remove();
    for (const formula of queryAll("math")) formula.textContent = "x";
    for (const token of queryAll(".highlight pre span")) {
        if (colours.has(token.className)) token.replaceWith(token.textContent);
        colours.add(token.className);
    }
    document.body.normalize();
}"""
COLLECT_CITATIONS_SCRIPT = """() => [...document.querySelectorAll("a.cite")].map(control => {
    control.click();
    const formats = [...document.querySelectorAll("#citation pre")];
    return [control.hash.slice(1), ...formats.map(format => format.textContent)];
})"""


def format_css_rgb(colour):
    return "rgb({}, {}, {})".format(*bytes.fromhex(colour[1:]))


def find_serious_accessibility_violations(page, **options):
    page.evaluate(PRUNE_DOM_SCRIPT)
    options |= {"resultTypes": ["violations"], "preload": False}
    return [
        (violation["id"], [node["html"][:150] for node in violation["nodes"][:3]])
        for violation in Axe().run(page, options=options).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


def test_hosted_desktop_page_is_small_citable_and_accessible(open_page, site_url, site, page_path):
    page = open_page(f"{site_url}/{page_path}")
    page.evaluate(EXPAND_DETAILS_SCRIPT)
    wait_for_render(page)
    loaded_resources = page.evaluate(
        "performance.getEntries().filter(entry => entry.initiatorType).map(entry => entry.toJSON())"
    )
    page_bytes = sum(
        resource["decodedBodySize"]
        for resource in loaded_resources
        if "/_figures/" not in resource["name"]
    )
    # These are not chapters, and grow with the book.
    assert page_bytes <= (2e6 if Path(page_path).stem in ("claims", "api", "search") else 1.3e6)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == format_css_rgb(
        BACKGROUND
    )

    record = json.loads((site / "results.json").read_bytes())
    assert record["edition"] in page.inner_text(".edition")
    base_url = page.get_attribute("#citation", "data-address") or f"{site_url}/"
    cited_anchors = set()
    for anchor, citation_url, plain_text, bibtex in page.evaluate(COLLECT_CITATIONS_SCRIPT):
        (bibtex_entry,) = pybtex.database.parse_string(bibtex, "bibtex").entries.values()
        cites_whole_book = ":" not in bibtex_entry.key
        assert (
            citation_url
            == bibtex_entry.fields["url"]
            == (base_url if cites_whole_book else f"{base_url}{page_path}#{anchor}")
        )
        assert plain_text.endswith(citation_url)
        assert record["edition"] in plain_text
        assert record["edition"] in bibtex_entry.fields["howpublished"]
        cited_anchors.add(anchor)
    published_anchors = (
        record["chapters"].get(page_path.removesuffix(".html"), {}).get("anchors", [])
    )
    assert cited_anchors >= {
        anchor
        for anchor in published_anchors
        if not anchor.startswith(("equation-", "module-", "aebook."))
    }
    page.keyboard.press("Escape")
    assert not find_serious_accessibility_violations(page)


def test_local_page_fits_phone_and_is_accessible_in_dark_theme(open_page, site, page_path):
    page = open_page((site / page_path).as_uri(), width=375, color_scheme="dark")
    page.evaluate(EXPAND_DETAILS_SCRIPT)
    wait_for_render(page)
    assert page.evaluate(GET_OVERFLOW_SCRIPT) == 0
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == format_css_rgb(
        DARK_COLOURS[BACKGROUND]
    )
    assert page.locator(".plot-light:visible").count() == 0
    assert page.locator(".plot-dark:visible").count() == page.locator(".plot-light").count()
    # The desktop test covers the rules that depend on neither colour nor width.
    axe_rule_ids = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
    assert not find_serious_accessibility_violations(page, runOnly=axe_rule_ids)


def test_page_is_readable_and_navigable_without_javascript(open_page, site, page_path):
    page = open_page((site / page_path).as_uri(), width=375, java_script_enabled=False)
    assert page.locator("h1").is_visible()
    assert page.locator("button:visible, input:visible, .live:visible").count() == 0
    assert page.locator("article :is(.math, .formula):not(:has(math))").count() == 0
    assert "$" not in "".join(page.locator("article p").all_text_contents())
    assert page.evaluate(GET_OVERFLOW_SCRIPT) == 0
    page.click(".menu:not(.sections) summary")
    chapter_links = page.locator(".menu .chapters a:visible")
    assert chapter_links.count() == len(list(site.glob("book/*.html")))
    assert page.locator(".menu a.book-title").is_visible()
