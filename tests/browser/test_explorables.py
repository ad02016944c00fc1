"""Each interactive figure works by mouse, touch and keyboard, and displays correct values.

The expected values are computed here, without ``aebook.theory``.
"""

import io
import re
from contextlib import contextmanager

import matplotlib.image
import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from .conftest import wait_for_render

T = np.linspace(-1, 1, 5)
TRAINING_POINTS = np.c_[T, T**2]
PHONE_OPTIONS = {"width": 375, "has_touch": True, "is_mobile": True}
SCROLL_AND_DECODE_SCRIPT = """async figure => {
    await document.fonts.ready;
    figure.scrollIntoView({block: "center"});
    const sources = [...figure.querySelectorAll("img, .live > image")];
    await Promise.all(sources.map(source => Object.assign(source, {loading: "eager"}).decode()));
}"""
RECORD_EVENT_SCRIPT = """type => {
    const received = [];
    addEventListener(type, () => received.push(type), {once: true, passive: true});
    return received;
}"""


class ExplorableFigure:
    """A page object for one interactive figure."""

    def __init__(self, page, name):
        self.page, self.root = page, page.locator(f"#{name}")
        self.sliders = self.root.get_by_role("slider").all()
        self.drag_areas = self.root.locator(".pad").all()
        self.scroll_into_view()

    def scroll_into_view(self):
        self.root.evaluate(SCROLL_AND_DECODE_SCRIPT)
        wait_for_render(self.page)  # touches are hit-tested against the last paint

    @contextmanager
    def expect_event(self, event_type):
        """Wait for ``event_type``: the browser may accept a touch before dispatch or scrolling."""
        received_events = self.page.evaluate_handle(RECORD_EVENT_SCRIPT, event_type)
        yield
        self.page.wait_for_function("received => received.length", arg=received_events)
        wait_for_render(self.page)

    @property
    def slider_indices(self):
        return [int(slider.input_value()) for slider in self.sliders]

    @property
    def slider_values(self):
        return [parse_numbers(slider.get_attribute("aria-valuetext"))[0] for slider in self.sliders]

    @property
    def readouts(self):
        return self.root.locator("output b").all_text_contents()

    @property
    def state(self):
        return self.slider_indices, self.root.locator(".marks").inner_html(), self.readouts

    @property
    def path_vertices(self):
        """The vertices of each line or set of markers, with y upwards."""
        paths = self.root.locator("path.moving").evaluate_all(
            "paths => paths.map(path => path.getAttribute('d'))"
        )
        return [parse_numbers(path).reshape(-1, 2) * [1, -1] for path in paths]

    def set_sliders(self, *fractions):
        for slider, fraction in zip(self.sliders, fractions, strict=True):
            slider.fill(str(round(fraction * int(slider.get_attribute("max")))))
        return self.slider_values

    def take_screenshot(self):
        return matplotlib.image.imread(io.BytesIO(self.root.locator(".stage").screenshot()))

    def swipe(self, start, end):
        """Drag one touch point from ``start`` to ``end``."""
        cdp_session = self.page.context.new_cdp_session(self.page)
        for index, (x, y) in enumerate(np.linspace(start, end, 8)):
            touch_event = {
                "type": "touchMove" if index else "touchStart",
                "touchPoints": [{"x": x, "y": y}],
            }
            cdp_session.send("Input.dispatchTouchEvent", touch_event)
        self.page.wait_for_timeout(150)  # a pause before the release prevents a fling
        with self.expect_event("touchend"):
            cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def parse_numbers(text):
    text = text.replace("−", "-").replace(" × 10", "e")
    text = text.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))
    return np.array(re.findall(r"-?\d[\d.]*(?:e-?\d+)?", re.sub(r",(?=\d)", "", text)), dtype=float)


def get_point_in_bounding_box(element, x_fraction, y_fraction):
    box = element.bounding_box()
    return box["x"] + x_fraction * box["width"], box["y"] + y_fraction * box["height"]


def make_svg_to_data_transform(drawn_points):
    """Return the map from SVG to data coordinates, given the five drawn training points."""
    return lambda points: (points - drawn_points[2]) / (drawn_points[4, 0] - drawn_points[2, 0])


@pytest.fixture
def open_figure(open_page, explorable_urls):
    return lambda figure_id: ExplorableFigure(open_page(explorable_urls[figure_id]), figure_id)


def test_explorable_data_is_small(site, explorable_urls):
    for figure_name in explorable_urls:
        script_bytes = (site / "_figures" / f"{figure_name}.js").read_bytes()
        assert len(script_bytes) < (400e3 if b"data:image" in script_bytes else 150e3), figure_name
    assert len(explorable_urls) >= 6


def check_keyboard_input(figure):
    expect(figure.root.get_by_role("status")).to_have_attribute("aria-live", "polite")
    for index, slider in enumerate(figure.sliders):
        expect(slider).to_have_accessible_name(re.compile(r"^\D+$"))
        slider.press("Home")
        initial_state, initial_value = figure.state, figure.slider_values[index]
        slider.press("ArrowRight")
        assert figure.slider_indices[index] == 1
        assert figure.slider_values[index] != initial_value
        assert figure.state[1] != initial_state[1]
        slider.press("ArrowLeft")
        assert figure.state == initial_state


def check_mouse_input(figure):
    mouse = figure.page.mouse
    for control in figure.sliders + figure.drag_areas:
        mouse.move(*get_point_in_bounding_box(control, 0.2, 0.4))
        mouse.down()
        pressed_state = figure.state
        mouse.move(*get_point_in_bounding_box(control, 0.8, 0.4), steps=3)
        dragged_state = figure.state
        assert dragged_state[0] != pressed_state[0]
        assert dragged_state[1] != pressed_state[1]
        mouse.up()
        mouse.move(*get_point_in_bounding_box(control, 0.5, 0.5))
        assert figure.state == dragged_state


def check_touch_input(figure):
    initial_state = figure.state
    for control in figure.sliders + figure.drag_areas:
        figure.swipe(
            get_point_in_bounding_box(control, 0.8, 0.4),
            get_point_in_bounding_box(control, 0.2, 0.4),
        )
        indices_after_left_swipe = figure.slider_indices
        figure.swipe(
            get_point_in_bounding_box(control, 0.2, 0.4),
            get_point_in_bounding_box(control, 0.8, 0.4),
        )
        assert figure.slider_indices != indices_after_left_swipe
    dragged_state = figure.state
    # A swipe that starts on a slider, or away from the marker, only scrolls.
    for control in figure.sliders[:1] + figure.drag_areas[:1]:
        figure.scroll_into_view()
        x, y = get_point_in_bounding_box(control, 0.25, 0.5)
        figure.swipe((x, y), (x, y + 150))
        assert get_point_in_bounding_box(control, 0.25, 0.5)[1] > y + 50
        assert figure.state == dragged_state
    with figure.expect_event("click"):
        figure.root.get_by_role("button", name="Reset").tap()
    assert figure.state == initial_state


def check_fixed_height_and_no_overflow(figure):
    initial_height = figure.root.bounding_box()["height"]
    for slider_fraction in np.linspace(0, 1, 5):
        figure.set_sliders(*[slider_fraction] * len(figure.sliders))
        assert figure.root.bounding_box()["height"] == initial_height
        overflow_script = "parts => parts.some(part => part.scrollWidth > part.clientWidth)"
        assert not figure.root.locator("output, output > span").evaluate_all(overflow_script)


def check_overlay_matches_static_image(figure):
    """Run this last, because it removes the overlay."""

    def compute_changed_pixel_fraction(image, reference):
        return (np.abs(image - reference).max(axis=-1) > 0.4).mean()

    figure.root.get_by_role("button", name="Reset").click()
    height = figure.root.bounding_box()["height"]
    # The browser snaps an image to whole pixels and an inline drawing not, so align them.
    figure.root.locator(".stage").evaluate("""stage => {
        const top = stage.getBoundingClientRect().top + scrollY;
        Object.assign(stage.style, {position: "relative", top: `${Math.round(top) - top}px`});
    }""")
    overlay_image = figure.take_screenshot()
    figure.root.locator(".marks").evaluate("marks => marks.remove()")
    backdrop_image = figure.take_screenshot()
    figure.root.locator(".live").evaluate("live => live.remove()")
    static_image = figure.take_screenshot()
    assert (
        compute_changed_pixel_fraction(overlay_image, static_image)
        < compute_changed_pixel_fraction(backdrop_image, static_image) / 2
    )
    assert figure.root.bounding_box()["height"] == height


def check_print_shows_static_image(figure):
    figure.page.emulate_media(media="print")
    expect(figure.root.locator(".plot-light img")).to_be_visible()
    assert figure.root.locator(":is(.live, .controls, button):visible").count() == 0


# Loading a page takes longer than the checks, so each test runs several.
def test_explorable_works_on_dark_desktop(open_page, explorable_urls, figure_id):
    figure = ExplorableFigure(open_page(explorable_urls[figure_id], color_scheme="dark"), figure_id)
    check_keyboard_input(figure)
    check_mouse_input(figure)
    check_overlay_matches_static_image(figure)


def test_explorable_works_on_phone_and_in_print(open_page, explorable_urls, figure_id):
    figure = ExplorableFigure(open_page(explorable_urls[figure_id], **PHONE_OPTIONS), figure_id)
    check_touch_input(figure)
    check_fixed_height_and_no_overflow(figure)
    check_print_shows_static_image(figure)


def test_explorable_marker_follows_vertical_touch_drag(open_page, explorable_urls):
    figure = ExplorableFigure(
        open_page(explorable_urls["fig-denoiser-field"], **PHONE_OPTIONS), "fig-denoiser-field"
    )
    x, y = get_point_in_bounding_box(figure.drag_areas[0], 0.4, 0.7)
    with figure.expect_event("touchend"):
        figure.page.touchscreen.tap(x, y)
    x_value, y_value = figure.slider_values
    figure.swipe((x, y), (x, y - 80))
    assert get_point_in_bounding_box(figure.drag_areas[0], 0.4, 0.7) == (x, y)
    assert figure.slider_values[0] == x_value
    assert figure.slider_values[1] > y_value + 0.2


def test_turning_line_figure_matches_projection(open_figure):
    figure = open_figure("fig-turning-line")
    for slider_fraction in (0, 0.3, 0.5, 0.85):
        angle = np.radians(*figure.set_sliders(slider_fraction))
        unit_normal = np.array([-np.sin(angle), np.cos(angle)])
        centred_points = TRAINING_POINTS - TRAINING_POINTS.mean(axis=0)
        expected_errors = [np.mean((centred_points @ unit_normal) ** 2), 1 / 2]
        assert_allclose(np.array(figure.readouts, dtype=float), expected_errors, atol=5.1e-5)
        _, line_vertices, drawn_points, drawn_projections, *_ = figure.path_vertices
        to_data_coordinates = make_svg_to_data_transform(drawn_points)
        assert_allclose(
            (to_data_coordinates(line_vertices) - TRAINING_POINTS.mean(axis=0)) @ unit_normal,
            0,
            atol=0.01,
        )
        assert_allclose(
            to_data_coordinates(drawn_projections),
            TRAINING_POINTS - np.outer(centred_points @ unit_normal, unit_normal),
            atol=0.01,
        )


def test_learning_figure_matches_gradient_descent(open_figure):
    def reconstruct(s, c, a, b):
        return np.c_[c * s * T, a * (s * T) ** 2 + b]

    def compute_loss(model_parameters):
        return np.mean((reconstruct(*model_parameters) - TRAINING_POINTS) ** 2)

    figure = open_figure("fig-autoencoder-learning")
    for slider_fraction in (0, 0.2, 0.5, 0.7):
        model_parameters = np.array([0.8, 1, 0.7, 0.1])
        for _ in range(int(*figure.set_sliders(slider_fraction))):
            # Complex-step differentiation is accurate to machine precision.
            model_parameters -= (
                0.05
                * np.imag(
                    [
                        compute_loss(model_parameters + complex_step)
                        for complex_step in 1e-30j * np.eye(4)
                    ]
                )
                / 1e-30
            )
        assert_allclose(
            parse_numbers(*figure.readouts), compute_loss(model_parameters), rtol=5.1e-3
        )
        _, curve_vertices, drawn_reconstructions, drawn_points, _ = figure.path_vertices
        assert_allclose(
            make_svg_to_data_transform(drawn_points)(drawn_reconstructions),
            reconstruct(*model_parameters),
            atol=0.005,
        )
        assert_allclose(curve_vertices[[0, -1]], drawn_reconstructions[[0, -1]])
    figure.set_sliders(1)
    assert figure.readouts == ["below 10⁻²⁰"]


def test_recoding_figure_preserves_reconstruction(open_figure):
    figure = open_figure("fig-bottleneck-recodings")
    for slider_fraction in (0, 0.3, 0.7, 1):
        (code_scale,) = figure.set_sliders(slider_fraction)
        _, drawn_codes, drawn_scaled_codes, _, *reconstructions = figure.path_vertices
        assert_allclose(
            drawn_scaled_codes[:, 0] - drawn_codes[2, 0],
            code_scale * (drawn_codes[:, 0] - drawn_codes[2, 0]),
            atol=0.3,
        )
        for drawn_points in reconstructions:
            assert_allclose(
                make_svg_to_data_transform(reconstructions[0])(drawn_points),
                TRAINING_POINTS,
                atol=0.005,
            )
        s, c, a = parse_numbers(figure.readouts[0])
        assert np.sign(s) == np.sign(code_scale)
        assert_allclose([c, a], [1 / s, 1 / s**2], atol=0.015)
        assert figure.readouts[1] == "below 10⁻²⁰"


def test_recoding_figure_handles_are_draggable(open_figure):
    figure = open_figure("fig-bottleneck-recodings")
    mouse = figure.page.mouse
    to_screen_script = """(live, points) => points.map(([x, y]) =>
        new DOMPoint(x, -y).matrixTransform(live.getScreenCTM())).map(({x, y}) => [x, y])"""
    for marker_index in (0, 1, 3, 4):
        (code_scale,) = figure.set_sliders(0.9)
        marker_screen_positions = figure.root.locator(".live").evaluate(
            to_screen_script, figure.path_vertices[2].tolist()
        )
        mouse.move(*marker_screen_positions[marker_index])
        mouse.down()
        assert figure.slider_values == [code_scale]
        mouse.move(*marker_screen_positions[4 - marker_index])
        mouse.up()
        assert figure.slider_values == [-code_scale]


def test_loss_floor_figure_matches_noise_variance(open_figure):
    figure = open_figure("fig-loss-floor")
    for slider_fraction in (0.2, 0.6, 1):
        (sigma,) = figure.set_sliders(slider_fraction)
        displayed_loss, noise_floor = map(float, figure.readouts)
        assert_allclose(noise_floor, sigma**2 / 2, rtol=1e-9)
        # Four standard errors, for a variance from 4,000 points and a deviation from 150.
        assert_allclose(displayed_loss, noise_floor, rtol=4 * np.sqrt(2 / 4000))
        noisy_points, curve_vertices, *_ = figure.path_vertices
        residuals = (noisy_points[:, 1] - np.interp(noisy_points[:, 0], *curve_vertices.T)) / (
            np.ptp(curve_vertices[:, 0]) / 2
        )
        assert_allclose(residuals.std(), sigma, rtol=4 / np.sqrt(2 * 150))


def test_denoiser_figure_matches_posterior_mean(open_figure):
    figure = open_figure("fig-denoiser-field")
    sigma = parse_numbers(figure.root.locator("figcaption math").first.text_content())[0]
    for x_fraction, y_fraction in [(0.2, 0.3), (0.62, 0.75), (0.5, 0.2)]:
        figure.page.mouse.click(
            *get_point_in_bounding_box(figure.drag_areas[0], x_fraction, y_fraction)
        )
        noisy_point = np.array(figure.slider_values)
        posterior_weights = np.exp(
            -((TRAINING_POINTS - noisy_point) ** 2).sum(axis=1) / (2 * sigma**2)
        )
        posterior_weights /= posterior_weights.sum()
        assert_allclose(
            parse_numbers(figure.readouts[0]), posterior_weights @ TRAINING_POINTS, atol=5.1e-3
        )
        weight_label_text = " ".join(figure.root.locator("text.moving").all_text_contents())
        assert_allclose(parse_numbers(weight_label_text), 100 * posterior_weights, atol=0.051)
        arrow_vertices, drawn_points, input_marker, output_marker = figure.path_vertices
        assert_allclose(
            make_svg_to_data_transform(drawn_points)(arrow_vertices),
            [noisy_point, posterior_weights @ TRAINING_POINTS],
            atol=0.005,
        )
        assert_allclose([*input_marker, *output_marker], arrow_vertices)


def test_latent_map_shows_decoding_under_pointer(open_page, themed_book):
    themed_book.append(
        """```{code-cell} ipython3
import numpy as np
from aebook.figures import show
from aebook.figures.latent import plot_latent_map

grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 2, indexing="ij"), axis=-1)
images = np.kron(grid[:, :, None], np.ones((28, 14)))  # z₁ on the left, z₂ on the right
show("fig-map", plot_latent_map(np.eye(2), ["east", "north"], grid, images))
```

:::{plot} fig-map
:alt: A map.

A map.
:::"""
    )
    themed_book.run_successfully()
    figure = ExplorableFigure(
        open_page((themed_book.site / "book" / "tiny.html").as_uri()), "fig-map"
    )
    chart_drag_area, overview_drag_area = figure.drag_areas
    for z1, z2, expected_label in [(0.25, 0.75, "north"), (0.75, 0.5, "east")]:
        figure.page.mouse.click(*get_point_in_bounding_box(chart_drag_area, z1, 1 - z2))
        assert figure.slider_values == [z1, z2]
        assert figure.readouts == [expected_label]
        # The decoding is the panel above the overview.
        x, y = get_point_in_bounding_box(overview_drag_area, 0.25, -0.6)
        right_x = get_point_in_bounding_box(overview_drag_area, 0.75, 0)[0]
        screenshot_pixels = matplotlib.image.imread(io.BytesIO(figure.page.screenshot()))
        assert_allclose(
            1 - screenshot_pixels[int(y), [int(x), int(right_x)], 0], [z1, z2], atol=0.03
        )
