"""A book that only names ``aebook.site.theme`` gets a working site."""

from playwright.sync_api import expect

from .conftest import wait_for_render

FIGURE_SOURCE = """```{code-cell} ipython3
from matplotlib.figure import Figure
from aebook.figures import show

figure = Figure(figsize=(2, 3))
figure.subplots().plot([0, 1])
show("fig-line", figure)
```

:::{plot} fig-line
:alt: A line.

A line.
:::"""


def test_theme_works_without_other_configuration(open_page, tiny_book):
    tiny_book.edit("_config.yml", "site.extension]", "site.extension, aebook.site.theme]")
    tiny_book.append(FIGURE_SOURCE)
    tiny_book.run_successfully()
    page = open_page((tiny_book.site / "book" / "tiny.html").as_uri())
    wait_for_render(page)
    assert page.evaluate("[...document.fonts].some(font => font.status === 'loaded')")
    assert "CC BY" not in page.content()  # the theme assumes no licence
    page.click("a.claim")
    expect(page.locator("#evidence")).to_contain_text("Result:")

    page.click("#fig-line .enlarge")
    with page.expect_download() as download:
        page.get_by_role("button", name="PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF-")
    page.keyboard.press("Escape")

    page.fill(".bd-sidebar-primary input[type=search]", "half")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results li").first).to_contain_text("less than a half")
