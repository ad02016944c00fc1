"""Every page, and each scripted feature, in Chromium, Firefox and WebKit."""

import io
import subprocess
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from . import engines
from .conftest import BLANK_PAGE, require_program

LAYOUT_CHECKS_SCRIPT = Path(__file__).with_name("layout_checks.js").read_text(encoding="utf-8")
# Opens a figure in the viewer, and returns the rectangle of its first drag area.
OPEN_VIEWER_SCRIPT = """name => {
    document.querySelector(`#${name} .enlarge`).click();
    return document.querySelector("#figure-viewer .pad")?.getBoundingClientRect().toJSON();
}"""
GET_LAYERS_SCRIPT = "() => document.querySelector('#figure-viewer .marks').innerHTML"
EXPORT_SCRIPT = """format => new Promise(resolve => {
    window.downloadBlob = blob => {
        const reader = new FileReader();
        reader.onload = () => resolve(reader.result.split(",")[1]);
        reader.readAsDataURL(blob);
    };
    document.querySelector(`[data-format=${format}]`).click();
})"""


@pytest.fixture(scope="module", params=["chromium", "firefox", "webkit"])
def browser_driver(request, site, tmp_path_factory):
    if request.param == "chromium":
        viewport = {"width": engines.WINDOW_WIDTH, "height": engines.WINDOW_HEIGHT}
        with request.getfixturevalue("chromium").new_page(viewport=viewport) as page:
            yield engines.PlaywrightDriver(page)
    elif request.param == "firefox":
        profile_directory = tmp_path_factory.mktemp("profile")
        with engines.launch_firefox(
            require_program("firefox-esr", "firefox"), profile_directory
        ) as browser:
            yield browser
    else:
        with engines.launch_webkit(
            require_program("WebKitWebDriver"), require_program("Xvfb")
        ) as browser:
            yield browser


def test_page_has_no_layout_errors(browser_driver, site_url, page_path):
    browser_driver.navigate(f"{site_url}/{BLANK_PAGE}")
    assert not browser_driver.evaluate(LAYOUT_CHECKS_SCRIPT, f"{site_url}/{page_path}")


def test_explorable_follows_drag_in_viewer(browser_driver, explorable_urls):
    for figure_id, url in explorable_urls.items():
        browser_driver.navigate(url)
        if drag_area := browser_driver.evaluate(OPEN_VIEWER_SCRIPT, figure_id):
            layer_html_after_drags, y = [], drag_area["y"] + 0.4 * drag_area["height"]
            for start_fraction, end_fraction in [(0.8, 0.2), (0.2, 0.8)]:
                browser_driver.drag(
                    *(
                        (drag_area["x"] + x_fraction * drag_area["width"], y)
                        for x_fraction in (start_fraction, end_fraction)
                    )
                )
                layer_html_after_drags.append(browser_driver.evaluate(GET_LAYERS_SCRIPT))
            assert layer_html_after_drags[0] != layer_html_after_drags[1], figure_id


def test_figure_export_matches_current_frame(browser_driver, explorable_urls, edition):
    """The PDF, rendered by Poppler, and the SVG, rendered by librsvg, must match the PNG."""

    def compute_darkness_thumbnail(file_bytes):
        thumbnail = (
            Image.open(io.BytesIO(file_bytes)).convert("L").resize((128, 64), Image.Resampling.BOX)
        )
        return 1 - np.asarray(thumbnail) / 255

    def export_figure_bytes(file_format):
        return b64decode(browser_driver.evaluate(EXPORT_SCRIPT, file_format))

    def pipe_through_converter(file_bytes, *command):
        result = subprocess.run(
            [require_program(command[0]), *command[1:]], input=file_bytes, capture_output=True
        )
        assert not result.stderr
        return result.stdout

    browser_driver.navigate(explorable_urls["fig-turning-line"])
    drag_area = browser_driver.evaluate(OPEN_VIEWER_SCRIPT, "fig-turning-line")
    initial_darkness = compute_darkness_thumbnail(export_figure_bytes("png"))
    browser_driver.drag(
        *(
            (drag_area["x"] + x_fraction * drag_area["width"], drag_area["y"] + 20)
            for x_fraction in (0.6, 0.5)
        )
    )
    png, svg = export_figure_bytes("png"), export_figure_bytes("svg")
    assert Image.open(io.BytesIO(png)).width > 2000
    attribution = f"Fig. 4.1 of Autoencoders and Nonlinear Representations, edition {edition}."
    assert f">{attribution}<".encode() in svg
    assert b"The aebook authors. CC BY 4.0." in svg
    assert compute_darkness_thumbnail(png)[-4:].max() > 0.1  # the attribution
    drag_difference = np.abs(compute_darkness_thumbnail(png) - initial_darkness).sum()
    rasterized_exports = [
        pipe_through_converter(export_figure_bytes("pdf"), "pdftoppm", "-png", "-r", "400", "-"),
        pipe_through_converter(svg, "rsvg-convert", "--width=2560"),
    ]
    for rasterized_export in rasterized_exports:
        assert (
            np.abs(
                compute_darkness_thumbnail(rasterized_export) - compute_darkness_thumbnail(png)
            ).sum()
            < drag_difference / 2
        )


def test_evidence_panel_and_search_work(browser_driver, site):
    browser_driver.navigate((site / "book" / "pca.html").as_uri())
    mark_rectangle, panel_rectangle, panel_text = browser_driver.evaluate("""() => {
        const mark = document.querySelector("#thm-pca a.claim");
        const panel = document.getElementById("evidence");
        mark.scrollIntoView({block: "center"});
        mark.click();
        const rects = [mark, panel].map(element => element.getBoundingClientRect().toJSON());
        return [...rects, panel.innerText];
    }""")
    assert "Result:" in panel_text
    assert panel_rectangle["left"] < mark_rectangle["left"] < panel_rectangle["right"]
    assert (
        0
        < max(
            panel_rectangle["top"] - mark_rectangle["bottom"],
            mark_rectangle["top"] - panel_rectangle["bottom"],
        )
        < 20
    )
    browser_driver.navigate((site / "search.html").as_uri() + "?q=Theorem+4.1")
    assert (
        browser_driver.evaluate("() => document.querySelector('#search-results a').hash")
        == "#thm-pca"
    )
