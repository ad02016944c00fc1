from aebook.site.sphinx_ext.mathml import render_wrappable_inline_mathml


def test_render_inline_formula_wraps_only_lists_of_plain_tokens():
    decimal_list_tex = r"\left(0.8153, 1.0040, 0.7059, 0.1088\right)"
    fraction_list_tex = r"\left(\frac{8153}{2}, \frac{10040}{3}, 0.7059, 0.1088\right)"
    assert render_wrappable_inline_mathml(decimal_list_tex).count("<wbr>") == 1
    assert "<wbr>" not in render_wrappable_inline_mathml(fraction_list_tex)
