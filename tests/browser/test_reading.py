"""Navigation, evidence panels, the figure viewer, printing and redirects."""

import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from .conftest import require_program, wait_for_render

CONTENTS_MENU_SELECTOR = ".menu:not(.sections) summary"
AXE_NO_PRELOAD = {"preload": False}  # axe-core cannot fetch stylesheets from file://
GET_TOP_SCRIPT = "element => Math.round(element.getBoundingClientRect().top)"


@pytest.fixture
def pca_chapter_url(site):
    return (site / "book" / "pca.html").as_uri()


def test_solution_is_reachable_on_phone_without_javascript(open_page, site):
    page = open_page((site / "index.html").as_uri(), width=375, java_script_enabled=False)
    page.click(CONTENTS_MENU_SELECTOR)
    page.click(".menu a[href='pca.html']")
    page.wait_for_url("**/pca.html")  # an element that has not loaded counts as hidden
    solution_details = page.locator("details.solution").first
    expect(solution_details.locator("p").first).to_be_hidden()
    solution_details.locator("summary").click()
    expect(solution_details.locator("p").first).to_be_visible()
    page.click("a[rel=next]")
    page.wait_for_url("**/nonlinear.html")


@pytest.mark.parametrize("viewport_width", [320, 800, 1100])
def test_section_menu_works_on_narrow_screen(open_page, pca_chapter_url, viewport_width):
    page = open_page(pca_chapter_url, width=viewport_width)
    page.click(".sections summary")
    page.locator(".sections a", has_text="4.2").click()
    expect(page.locator("#pca-theorem > h2")).to_be_in_viewport()
    expect(page.locator(".sections nav")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == viewport_width


@pytest.mark.parametrize("viewport_width", [375, 1280])
def test_chapter_list_shows_current_chapter_and_scrolls_without_moving_page(
    open_page, site, viewport_width
):
    page = open_page((site / "book" / "checking.html").as_uri(), width=viewport_width)
    if viewport_width < 1000:
        page.click(CONTENTS_MENU_SELECTOR)
    current_link = page.locator(".chapters a.current:visible")
    expect(current_link).to_be_in_viewport()
    current_link.hover()
    for _ in range(3):
        page.mouse.wheel(0, 2000)
        page.wait_for_timeout(100)
    assert page.evaluate("scrollY") == 0


@pytest.mark.parametrize("viewport_width", [375, 1280])
def test_claim_mark_opens_evidence_panel(open_page, pca_chapter_url, viewport_width):
    page = open_page(pca_chapter_url, width=viewport_width)
    solution_details = page.locator("details.solution:has(a.claim)").first
    solution_details.locator("summary").click()
    claim_mark, evidence_panel = (
        solution_details.locator("a.claim").first,
        page.locator("#evidence"),
    )
    wait_for_render(page)
    claim_mark.scroll_into_view_if_needed()
    initial_mark_top = claim_mark.evaluate(GET_TOP_SCRIPT)
    claim_mark.click()
    expect(evidence_panel).to_be_in_viewport(ratio=1)
    expect(evidence_panel).to_contain_text("Result:")
    assert not Axe().run(page, context="#evidence", options=AXE_NO_PRELOAD).response["violations"]
    page.keyboard.press("Escape")
    expect(evidence_panel).to_be_hidden()
    expect(claim_mark).to_be_focused()
    assert (page.url, claim_mark.evaluate(GET_TOP_SCRIPT)) == (pca_chapter_url, initial_mark_top)

    claim_mark.click()
    with page.expect_navigation():
        evidence_panel.get_by_text("Its entry").click()
    expect(page.locator(":target")).to_be_in_viewport()
    page.go_back()
    wait_for_render(page)
    expect(claim_mark).to_be_in_viewport()
    claim_mark.click()
    evidence_panel.get_by_text("The code").click()
    evidence_panel.get_by_text("Open its cell").click()
    expect(page.locator(".cell:target .cell_input")).to_be_visible()


def test_claim_mark_links_to_its_sentence_and_escapes_description(open_page, themed_book):
    themed_book.append(
        """```{code-cell} ipython3
from aebook.evidence import claim, equal
claim("sum", equal(sum(range(4)), 6, what="a <b>loop</b> against *Gauss's* formula"))
```

It is said once.{claim}`sum`

It is said again, in other words.{claim}`sum`"""
    )
    themed_book.run_successfully()
    url, check_description = (
        (themed_book.site / "book" / "tiny.html").as_uri(),
        "a <b>loop</b> against *Gauss",
    )
    page = open_page(url, java_script_enabled=False)
    page.locator("a.claim").last.click()
    expect(page.locator("p:target")).to_contain_text("It is said again")
    expect(page.locator(".evidence:has(:target)")).to_contain_text(check_description)
    page.click("p:target a")
    expect(page.locator("p:has(> :target)")).to_contain_text("It is said again")
    page = open_page(url)
    page.locator("a.claim").last.click()
    expect(page.locator("#evidence")).to_contain_text(check_description)


def test_every_claim_mark_has_evidence_template(open_page, site):
    find_missing_script = """html => {
        const page = new DOMParser().parseFromString(html, "text/html");
        return [...page.querySelectorAll("a.claim")].map(a => a.getAttribute("href").split("#")[1])
            .filter(anchor => !page.querySelector(`template[data-evidence~="${anchor}"]`));
    }"""
    page = open_page((site / "book" / "citing.html").as_uri())
    for path in site.glob("book/*.html"):
        assert not page.evaluate(find_missing_script, path.read_text("utf-8")), path


@pytest.mark.parametrize("viewport_width", [375, 1280])
def test_figure_viewer_enlarges_and_restores_position(open_page, pca_chapter_url, viewport_width):
    page = open_page(pca_chapter_url, width=viewport_width)
    image = page.locator("figure > .plot-light img").first
    image.scroll_into_view_if_needed()
    initial_bounding_box = image.bounding_box()
    image.click()
    assert (
        page.locator("#figure-viewer .plot-light img").bounding_box()["width"]
        > 1.5 * initial_bounding_box["width"]
    )
    assert (
        not Axe().run(page, context="#figure-viewer", options=AXE_NO_PRELOAD).response["violations"]
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="PNG").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    page.keyboard.press("Escape")
    expect(page.locator("#figure-viewer figure")).to_have_count(0)
    assert image.bounding_box() == initial_bounding_box


@pytest.mark.parametrize("viewport_width", [375, 1280])
def test_figure_height_is_stable_while_image_loads(open_page, site_url, viewport_width):
    page, pending_routes = open_page(f"{site_url}/book/citing.html", width=viewport_width), []
    page.route("**/_figures/*.svg", lambda route: pending_routes.append(route))
    # A pending backdrop image delays both the load event and `document.fonts.ready`.
    page.goto(f"{site_url}/book/pca.html", wait_until="domcontentloaded")
    page.evaluate("""() => Promise.all([...document.fonts]
        .filter(font => /Text|Math/.test(font.family)).map(font => font.load()))""")
    images = page.locator("figure .plot-light img")
    get_heights_script = """images => images.map(
        image => image.closest("figure").getBoundingClientRect().height)"""
    initial_heights = images.evaluate_all(get_heights_script)
    assert len(initial_heights) > 1
    assert not images.evaluate_all("images => images.some(image => image.naturalWidth)")

    page.route("**/_figures/*.svg", lambda route: route.continue_())
    for route in pending_routes:
        route.continue_()
    images.evaluate_all(
        """images => Promise.all(
            images.map(image => Object.assign(image, {loading: "eager"}).decode()))"""
    )
    assert images.evaluate_all(get_heights_script) == initial_heights


def test_notebook_downloads_from_file_url(open_page, site, pca_chapter_url):
    page = open_page(pca_chapter_url)
    with page.expect_download() as download:
        page.get_by_text("this page as a notebook").click()
    assert download.value.suggested_filename == "pca.ipynb"
    assert download.value.path().read_bytes() == (site / "book" / "pca.ipynb").read_bytes()


def test_dark_theme_choice_persists_across_pages(open_page, site_url):
    page = open_page(f"{site_url}/book/pca.html")
    page.click(".theme-toggle")
    page.click("a[rel=next]")
    page.wait_for_url("**/nonlinear.html")
    expect(page.locator(".plot-dark").first).to_be_visible()


def test_print_media_expands_details_in_light_theme(open_page, pca_chapter_url):
    page = open_page(pca_chapter_url, color_scheme="dark")
    page.emulate_media(media="print")
    assert page.locator("details.solution p").first.evaluate("p => p.checkVisibility()")
    assert page.locator(":is(.plot-dark, .bar, .chapters, a.cite):visible").count() == 0
    expect(page.locator(".plot-light").first).to_be_visible()
    expect(page.locator("article p").last).to_have_css("color", "rgb(34, 40, 50)")


def test_printed_chapter_has_title_and_solutions_without_hidden_code(open_page, pca_chapter_url):
    page = open_page(pca_chapter_url)
    result = subprocess.run(
        [require_program("pdftotext"), "-", "-"], input=page.pdf(), capture_output=True
    )
    printed_text = "".join(result.stdout.decode().split())
    assert printed_text.startswith("".join(page.inner_text("h1").split()))
    assert printed_text.count("Solution") == page.locator("details.solution").count()
    assert "claim(" in "".join(page.locator("details.hide").all_text_contents())
    assert "claim(" not in printed_text


def test_moved_anchor_redirects(open_page, themed_book):
    new_link = "book/tiny#tiny-result"
    themed_book.append(
        f"    aebook_moved: {{book/other#old: {new_link}, book/gone#old: {new_link}}}",
        "_config.yml",
    )
    themed_book.run_successfully()
    for old_page_name in ("other", "gone"):
        url = (themed_book.site / "book" / f"{old_page_name}.html").as_uri() + "#old"
        open_page(url).wait_for_url("**/book/tiny.html#tiny-result")
        page = open_page(url, java_script_enabled=False)
        page.get_by_text("go to its new location").click()
        expect(page.locator(":target > h2")).to_have_text("The result")
