import pytest

from aebook.site.parsing.tex import strip_mathml_tags, to_mathml
from aebook.site.sphinx_ext.mathml_compat import (
    convert_tex_to_cross_browser_mathml,
    serialize_mathml,
)


def format_tree(elements):
    """Return ``elements`` as nested ``tag(children)``, with each leaf as its text."""
    element_texts = []
    for element in elements:
        element_texts.append(
            f"{element.tag}({format_tree(element)})" if len(element) else element.text
        )
    return " ".join(part or "" for part in element_texts)


@pytest.mark.parametrize(
    "tex",
    [
        r"\hat x + \bar{x}_i < \tilde y",
        r"f'(x) + g'' + f'^2",
        r"\Bigl(\bigl[a\bigr] + b\Bigr)^2 \bigl\|c\bigr\|_F \bigr) \bigl(",
        r"\begin{aligned} a &= \ln{81} \\ &\quad + c \end{aligned}",
    ],
)
def test_convert_formula_keeps_every_symbol_in_order(tex):
    expected_symbols = strip_mathml_tags(to_mathml(tex, display=True))
    assert (
        strip_mathml_tags(serialize_mathml(convert_tex_to_cross_browser_mathml(tex, display=True)))
        == expected_symbols
    )


@pytest.mark.parametrize(
    ("tex", "expected_tree"),
    [
        (r"a \Bigl( \bigl[ x \bigr] \Bigr)^2", "a msup(mrow(( mrow([ x ]) )) 2)"),
        ("f'", "mrow(mrow(f ′))"),
        ("f'^2", "msup(mrow(f ′) mrow(2))"),
        ("a_i'", "msub(mrow(a mpadded(′)) i)"),
        ("a_i'^2", "msubsup(mrow(a ′) i mrow(2))"),
    ],
)
def test_convert_formula_regroups_large_brackets_and_primes(tex, expected_tree):
    assert format_tree(convert_tex_to_cross_browser_mathml(tex, display=True)) == expected_tree
