from aebook.site.sphinx_ext.plain_text import linearize_formula


def test_linearize_formula_parenthesizes_compound_numerator():
    assert linearize_formula(r"\frac{1}{2} + 1^2 + \frac{a + b}{c}") == "1/2 + 1² + (a+b)/c"
