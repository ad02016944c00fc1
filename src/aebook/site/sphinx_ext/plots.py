"""The ``{plot}`` directive: a figure drawn by a cell, in a light and a dark version."""

import json
import re
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.util.docutils import SphinxDirective
from sphinx.writers.html5 import HTML5Translator

from aebook.site.sphinx_ext.state import get_book

FIGURES_DIRECTORY = "_figures"
THEMES = ("light", "dark")
SVG_SIZE_PATTERN = re.compile(r' width="([\d.]+)pt" height="([\d.]+)pt"')
PIXELS_PER_POINT = 1.5  # makes a figure's labels about the size of the body text


class plot_image(nodes.General, nodes.Element):
    """The figure ``name``, with ``alt`` text, and ``width`` and ``height`` in points."""


class PlotDirective(SphinxDirective):
    required_arguments = 1
    has_content = True
    option_spec: ClassVar = {"alt": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        name = self.options["name"] = self.arguments[0]
        payload = get_book(self.env.app).pages[self.env.docname].figures[name]
        width, height = map(float, SVG_SIZE_PATTERN.findall(payload["light"])[0])
        image_node = plot_image(name=name, alt=self.options["alt"], width=width, height=height)
        caption_container = nodes.Element()
        self.state.nested_parse(self.content, self.content_offset, caption_container)
        if len(caption_container) != 1 or not isinstance(caption_container[0], nodes.paragraph):
            raise self.error(
                f"the caption of {name} must be one paragraph. Move the rest below it."
            )
        figure = nodes.figure(
            "",
            image_node,
            nodes.caption(caption_container[0].rawsource, "", *caption_container[0].children),
        )
        self.set_source_info(figure)
        self.add_name(figure)
        return [figure]


def visit_plot_image(translator: HTML5Translator, node: plot_image) -> None:
    app, docname = translator.builder.app, translator.builder.current_docname
    width, height = (round(node[dimension] * PIXELS_PER_POINT) for dimension in ("width", "height"))
    # The exact aspect ratio prevents a layout shift when the image loads.
    size_attributes = f'width="{width}" height="{height}"'
    size_attributes += f' style="aspect-ratio: {node["width"]} / {node["height"]}"'
    url_stem = "../" * docname.count("/") + f"{FIGURES_DIRECTORY}/{node['name']}"
    alt_text = translator.attval(node["alt"])
    html = "".join(
        f'<a class="plot plot-{theme}" href="{url_stem}.{theme}.svg">'
        f'<img src="{url_stem}.{theme}.svg" alt="{alt_text}" {size_attributes} loading="lazy"></a>'
        for theme in THEMES
    )
    payload = get_book(app).pages[docname].figures[node["name"]]
    _write_figure_files(Path(app.outdir, FIGURES_DIRECTORY), node["name"], payload)
    # The stock theme lacks the script and the styles, so it shows only the static figure.
    if "explorable" in payload and "aebook.site.theme" in app.extensions:
        explorable = payload["explorable"]
        html = (
            f'<div class="stage" style="max-width: {width}px">'
            f"{html}{_render_interactive_overlay_svg(url_stem, node, explorable)}</div>"
            f'{_render_controls_html(explorable)}<script defer src="{url_stem}.js"></script>'
        )
    translator.body.append(html)
    raise nodes.SkipNode


def _render_interactive_overlay_svg(
    url_stem: str, node: plot_image, explorable: dict[str, Any]
) -> str:
    """Return the SVG that covers the static figure: backdrops, a layer group and drag areas."""
    backdrops_svg = "".join(
        f'<image class="backdrop-{theme}" href="{url_stem}.backdrop.{theme}.svg" '
        'width="100%" height="100%"/>'
        for theme in THEMES
    )
    drag_areas_svg = "".join(
        '<rect class="pad" x="{}" y="{}" width="{}" height="{}"/>'.format(*area["box"])
        for area in explorable["pads"]
    )
    return (
        f'<svg class="live" viewBox="0 0 {node["width"]} {node["height"]}" aria-hidden="true">'
        f'{backdrops_svg}<g class="marks"></g>{drag_areas_svg}</svg>'
    )


def _render_controls_html(explorable: dict[str, Any]) -> str:
    """Return the sliders and readouts with their initial values, to prevent a layout shift."""
    sliders_html = "".join(
        f'<label><span>{escape(slider["label"])}</span><input type="range" autocomplete="off" '
        f'max="{len(slider["stops"]) - 1}" value="{slider["start"]}">'
        f'<b aria-hidden="true">{escape(slider["stops"][slider["start"]])}</b></label>'
        for slider in explorable["sliders"]
    )
    readouts_html = "".join(
        f"<span>{escape(readout['label'])} <b>{escape(readout['first'])}</b></span> "
        for readout in explorable["readouts"]
    )
    return (
        f'<div class="controls">{sliders_html}<output aria-live="polite">{readouts_html}</output>'
        f'<small>{escape(explorable["hint"])} <button type="button" class="reset">Reset</button>'
        "</small></div>"
    )


def _write_figure_files(directory: Path, name: str, payload: dict[str, Any]) -> None:
    # Without a size, an SVG that is opened directly fills the window.
    content_by_suffix = {
        f"{theme}.svg": SVG_SIZE_PATTERN.sub("", payload[theme], 1) for theme in THEMES
    }
    if explorable := payload.get("explorable"):
        hide_moving_style = '<style>[id^="moving-"] { display: none }</style>'
        for theme in THEMES:
            content_by_suffix[f"backdrop.{theme}.svg"] = payload[theme].replace(
                "</svg>", f"{hide_moving_style}</svg>"
            )
        # The data is a script, because a page on file:// cannot fetch JSON.
        content_by_suffix["js"] = (
            f'explore("{name}",{json.dumps(explorable, separators=(",", ":"))});\n'
        )
    directory.mkdir(parents=True, exist_ok=True)
    for suffix, text in content_by_suffix.items():
        (directory / f"{name}.{suffix}").write_bytes(text.encode())
