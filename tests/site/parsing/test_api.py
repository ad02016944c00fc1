"""The API reference lists the names in ``__all__``, and links to other names still resolve."""

import re

from aebook.site.parsing import api

MODULE_SOURCE = '''"""Sums."""
import numpy as np
from sklearn.base import TransformerMixin
__all__ = ["LIMIT", "Base", "size"]
LIMIT = 3  #: the most there can be
def _secret(): ...
def helper(n):
    """Serves one chapter."""
class Base:
    """A base."""
    def save(self):
        """Keep it."""
def size(x: np.ndarray, *, base: Base = None) -> float:
    """The norm |x| of x* and mean_, in ``a*b``.

    >>> size(np.ones(2))
    """
class Model(Base, TransformerMixin):
    """A model.

    :param rate: how fast it learns.
    """
    def __init__(self, rate=0.5) -> None: ...
    def fit(self, X):
        """Learn."""
'''


def test_api_page_builds_without_importing_package(tiny_book):
    tiny_book.edit(
        "_config.yml", "aebook.site.extension", "aebook.site.extension, aebook.site.theme"
    )
    init_source = "from kit.parts.maths import Model\n__all__ = ['Model']\nraise ImportError\n"
    tiny_book.write("src/kit/__init__.py", init_source)
    tiny_book.write("src/kit/parts/__init__.py", "")
    tiny_book.write("src/kit/parts/_hidden.py", "def secret(): ...\n")
    tiny_book.write("src/kit/parts/maths.py", MODULE_SOURCE)
    tiny_book.append(":::{api} kit\n:exports:\n:::\n\n:::{api} kit.parts\n:::", "book/other.md")
    tiny_book.append(
        "{py:class}`kit.Model`, {py:meth}`kit.parts.maths.Model.fit`, {py:mod}`kit.parts.maths`, "
        "{py:func}`kit.parts.maths.helper` and {py:data}`kit.parts.maths.LIMIT`."
    )
    tiny_book.run_successfully()
    api_page_html = tiny_book.read("_build/html/book/other.html")
    page_text = " ".join(re.sub(r"<[^>]*>", "", api_page_html).replace("&gt;", ">").split())
    for expected_fragment in [
        "The norm |x| of x* and mean_, in a*b",
        "the most there can be",
        "how fast it learns",
        "from kit import Model",
        ">>> import numpy as np >>> from kit.parts.maths import size >>> size(np.ones(2))",
        "From kit.parts.maths.Base: save()",
        "From sklearn.base.TransformerMixin: fit_transform(X, y=None",
    ]:
        assert expected_fragment in page_text
    assert "secret" not in api_page_html
    assert api_page_html.count("A model.") == 1
    assert 'href="#kit.parts.maths.Base"' in api_page_html.partition('id="kit.parts.maths.size"')[2]
    assert '<p class="moved" id="kit.parts.maths.helper">' in api_page_html
    linking_page_html = tiny_book.read("_build/html/book/tiny.html")
    assert 'href="other.html#kit.Model.fit"' in linking_page_html
    assert 'href="other.html#kit.parts.maths.helper"' in linking_page_html


def test_load_entries_includes_inherited_sklearn_methods():
    [estimator_entry] = [
        entry
        for entry in api.load_api_entries("aebook", exports_only=True)
        if entry.kind == "class"
    ]
    assert {"fit_transform", "get_params"} <= {method.name for method in estimator_entry.inherited}
