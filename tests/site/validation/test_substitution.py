import pytest

from aebook.site.validation.substitution import ValueSubstituter


def substitute_and_collect_errors(text):
    error_messages = []
    encoded_values = {"a": "-2", "half": "1/2", "n": "12", "v": ["1", "2"]}
    encoded_values |= {"f": {"tex": "x + y"}, "g": {"tex": "x y"}, "p": {"plus_minus": [1.0, 0.5]}}
    return ValueSubstituter(encoded_values).substitute_prose(
        text, lambda _, message: error_messages.append(message)
    ), error_messages


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        (r"$\val{a}^2$", "$(-2)^2$"),
        (r"$\val{half}^2$", r"$(\frac{1}{2})^2$"),
        (r"$$\val{half}^2$$", r"$$\left(\frac{1}{2}\right)^2$$"),
        (r"$1 - \val{a}$", "$1 - (-2)$"),
        (r"$x^\val{n}$", "$x^{12}$"),
        (r"$1 - \val{f}$", "$1 - (x + y)$"),
        (r"$\val{f}\,z$", r"$(x + y)\,z$"),
        (r"${\val{f}} z$", "${(x + y)} z$"),
        (r"$2\val{n}$", "$2(12)$"),
        (r"$\val{n}2$", "$(12)2$"),
        (r"$\val{n}\val{half}$", r"${12}(\frac{1}{2})$"),
        (r"$x\val{a}$", "$x(-2)$"),
        (r"$1/\val{g}$", "$1/(x y)$"),
        (r"$\log \val{f}$", r"$\log (x + y)$"),
        (r"$2 \times \val{p}$", r"$2 \times (1 \pm 0.5)$"),
        (r"$$1 - {} \\ \val{f}$$", r"$$1 - {} \\ (x + y)$$"),
        (r"$z = \val{f} + |\val{a}|$", "$z = {x + y} + |{-2}|$"),
        (r"$\frac{\val{f}}{\val{a}}$", r"$\frac{{x + y}}{{-2}}$"),
        ("1 − {val}`a`", "1 − (−2)"),
        ("{val}`a`² and {val}`n`²", "(−2)² and 12²"),
        ("{val}`v[1]` and {lit}`1989`", "2 and 1989"),
        ("`` {val}`a` ``", "`` {val}`a` ``"),
    ],
)
def test_substitute_prose_preserves_precedence(text, expected_text):
    assert substitute_and_collect_errors(text) == (expected_text, [])


@pytest.mark.parametrize("text", [r"$x = \val{half:<1}$", r"$2\val{v:list}$", "2{val}`n`"])
def test_substitute_prose_rejects_ambiguous_value(text):
    assert substitute_and_collect_errors(text)[1]


@pytest.mark.parametrize(
    "text",
    [
        r"\val{a}",
        "${val}`a`$",
        r"$\val{a$",
        "{val}a",
        "{glue}`a`",
        "{eval}`a`",
        "${claim}`a`$",
        "TODO",
        "{{ a }}",
        "`{val}a`",
        "val`a`",
    ],
)
def test_substitute_prose_reports_malformed_placeholder(text):
    assert "unfilled" in substitute_and_collect_errors(text)[1][0]
