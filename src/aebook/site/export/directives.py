"""The ``{install}`` and ``{labs}`` directives, which link the wheel and the lab notebooks."""

from html import escape

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from aebook.site.export import labs, urls, wheel
from aebook.site.export.wheel import CONSTRAINTS_FILENAME
from aebook.site.sphinx_ext.state import get_book


def _make_download_link(docname: str, path: str, text: str) -> list[nodes.Node]:
    """Return a link from the page ``docname`` to the site's file ``path``. LaTeX gets ``text``."""
    url = escape("../" * docname.count("/") + path)
    start_tag = nodes.raw("", f'<a href="{url}" download>', format="html")
    return [start_tag, nodes.Text(text), nodes.raw("", "</a>", format="html")]


class InstallDirective(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        book, docname = get_book(self.env.app), self.env.docname
        if wheel.should_publish_wheel(book):
            install_target = wheel.get_wheel_filename(book.edition)
            paragraph = nodes.paragraph("", "Save the site's two files, ")
            paragraph += [
                *_make_download_link(docname, install_target, install_target),
                nodes.Text(" and "),
            ]
            paragraph += _make_download_link(docname, CONSTRAINTS_FILENAME, CONSTRAINTS_FILENAME)
            paragraph += nodes.Text(", in that folder, and run:")
        else:
            text = "This is a draft, so it has no wheel. In the folder of its sources, run:"
            paragraph, install_target = nodes.paragraph(text=text), "."
        command = f"python -m pip install -c {CONSTRAINTS_FILENAME} {install_target} jupyterlab"
        return [paragraph, nodes.literal_block(text=command, language="text")]


class LabsDirective(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        project, lab_list = get_book(self.env.app).project, nodes.bullet_list()
        for lab_path in labs.list_lab_sources(project):
            self.env.note_dependency(str(lab_path))
            title = lab_path.read_text(encoding="utf-8-sig").partition("\n")[0].removeprefix("# ")
            lab_name = lab_path.relative_to(project.root).with_suffix("").as_posix()
            paragraph = nodes.paragraph()
            paragraph += _make_download_link(self.env.docname, f"{lab_name}.ipynb", title)
            if colab_url := urls.get_colab_url(project, lab_name):
                link = nodes.reference("", "open in Colab", refuri=colab_url)
                paragraph += [nodes.Text(" ("), link, nodes.Text(")")]
            lab_list += nodes.list_item("", paragraph)
        return [lab_list]
