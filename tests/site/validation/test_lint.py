import pytest

from aebook.site.validation import lint


@pytest.mark.parametrize(
    "myst_text",
    [
        "It is 0.175.", "about .5", "7/40 of it", "7 / 4", "5% off", "5 per cent", "½ of it",
        "4,000 steps", "10x faster", "2e-9", "**25**", "_3/4_", "_25_", "(12)", "`0.5`", "−12",
        r"$\frac{1}{2}$", r"$\tfrac12$", r"$\frac 1 2$", r"${1 \over 2}$", r"$5\,\%$",
        r"$x\le0.5$", r"$x\approx12$", "$x^{10}$", "$0{.}5$", r"$4\,000$", "$x_1=12$",
        r"$\val{a}0.5$", r"$\val{a}12$", "| 0.25 |", ":alt: error 0.5", "```text\n0.5\n```",
        "{ref}`the 25 points <a>`", "[0.5](page.md)", ":::{exercise} A rate of 0.7",
        "It was\n25. Then it fell.", r"$3\,/\,8$", "$0{,}5$", "5k steps", "2 million",
        "$E[x](0.75)$", "E[x](0.75)", "`error = 0.175`", "```\n% 0.5\n```",
    ],
)  # fmt: skip
def test_find_hard_coded_numbers_reports_literals(myst_text):
    assert list(lint.find_hard_coded_number_errors(myst_text))


@pytest.mark.parametrize(
    "myst_text",
    [
        "Take 2 points.", "in float64", "{lit}`1989`", r"$\lit{\tfrac{1}{2}}$", "{val}`a[12]:.10f`",
        r"$\val{a:<1e-28}$", r"$\sigma^2/2$", r"$\sigma^{2}/2$", r"$\frac{1}{n}$", "$x_1/2$",
        "{cite:t}`baldi1989`", "(step-12)=", ":label: eg-12", "[a](page-12.md)", "1. First",
        "<!-- 0.5 -->", "[^10]", "<https://example.org/1.25>", "$e_1, e_2$", r"$\frac{1}{2n}$",
        "See https://example.org/2013/1.25 now.", "9. Ninth\n10. Tenth", "$S^{-1/2}$", "$x_{10}$",
        "`range(10)`", "$5k$", "$$\nx\n$$ (eq-12)", "% 0.5",
    ],
)  # fmt: skip
def test_find_hard_coded_numbers_ignores_names_and_marked_literals(myst_text):
    assert not list(lint.find_hard_coded_number_errors(myst_text))


@pytest.mark.parametrize(
    ("myst_text", "expected_message"),
    [
        ("::: {prf:theorem}\n:label: a\nSo.\n:::", "no check"),
        ("~~~{prf:lemma}\n:label: a\nSo.\n~~~", "no check"),
        ("> :::{prf:theorem}\n> So.\n> :::", "no check"),
        ("- :::{prf:theorem}\n  :label: a\n  So.\n  :::", "no check"),
        (":::{prf:theorem}\n:label: a\nSo. `` {claim}`a` ``\n:::", "no check"),
        ("It has a lower error than {val}`a`.", "'lower error than' compares"),
        ("It exceeds {val}`a`.", "no check"),
        ("It is the best. ✓", "a typed ✓"),
        ("\\begin{align}\nx &= y\n\\end{align}", r"'\begin' would reach the page raw"),
        ("So $$x = y$$ holds.", "a display must stand alone"),
        ("- ## In a list", "needs an anchor"),
        ("Lower than {val}`a`.", "no check"),
        (":::{include} part.txt\n:::", "cannot read"),
        ("{math}`x`", "between dollars"),
        ("Title\n=====", "a heading after #"),
    ],
)
def test_lint_prose_reports_errors_written_in_alternative_syntax(myst_text, expected_message):
    assert any(expected_message in error_message for _, error_message in lint.lint_prose(myst_text))


@pytest.mark.parametrize(
    "myst_text",
    [
        "```\n# comment\n```",
        "~~~\n# comment\n:::{prf:theorem}\n~~~",
        "    # comment",
        "Each ✓ leads to its evidence.",
        "More steps rather than {val}`a` seeds.",
        "::::{solution} ex-a\n:::{plot} fig-a\n:alt: Top: a line.\n\nA line.\n:::\n::::",
        ":::{prf:definition}\n---\nlabel: def-a\n---\nSo.\n:::",
    ],
)
def test_lint_prose_accepts_valid_myst(myst_text):
    assert not list(lint.lint_prose(myst_text))


def test_lint_prose_finds_claim_after_listing_in_theorem():
    myst_text = ":::{prf:theorem}\n:label: a\n```\nx\n```\nSo.{claim}`a`\n:::"
    assert not list(lint.lint_prose(myst_text))
