"""Collection and evaluation of a page's formulas, through ``bind_page``."""

import re
from pathlib import Path

import pytest

from aebook.evidence import given, publish
from aebook.site.parsing.chapter import Cell, Chapter, read_chapter
from aebook.site.project import Project
from aebook.site.validation.page import bind_page

THEOREM_TEMPLATE = ":::{prf:theorem}\n:label: thm-a\n%s\n:::"


@pytest.fixture
def captured_display_outputs(monkeypatch):
    captured_outputs = []
    monkeypatch.setattr(
        "IPython.display.display", lambda data, raw: captured_outputs.append({"data": data})
    )
    return captured_outputs


@pytest.fixture
def list_equation_errors(captured_display_outputs):
    """A function that returns the errors in a text, given a in (2, 3) and b = 5."""
    given("pairs", [{"a": a, "b": 5, "f": lambda x: x + 1} for a in (2, 3)], what="two pairs")
    publish(three=3, minus=-2)

    def list_errors_in_text(text):
        cells = [Cell(False, text, 1, {}), Cell(True, "", 99, {})]
        page = bind_page(Chapter("book/a", Path(), cells), [captured_display_outputs])
        errors = [
            *((problem.line, problem.message) for problem in page.problems),
            *page.equations.iter_unchecked_formula_errors(),
        ]
        return [
            f"{line}: {message}"
            for line, message in errors
            if line < 99 and "has no check" not in message
        ]

    return list_errors_in_text


@pytest.mark.parametrize(
    "text",
    [
        "$$\n(a + b)^2 = a^2 + 2ab + b^2 .\n\\given{pairs}\n$$",
        r"$$ a + \val{three} . \given{pairs: f(a) + 2 =} $$",
        "$$ c^2 > b^2 \\given{pairs} $$\n\nwhere $c = a + b \\given{pairs}$.",
        r"$$ \lim_{h \to 0} h = 0 \exempt{no instance reaches a limit} $$",
        THEOREM_TEMPLATE
        % r"Let $a < b \given{pairs}$. If $a = 2 \suppose{}$, $b$ is $f(a)$ and $ab > b$.",
        r"A sentence may say $a = b$, and $\val{minus} < \val{three}$.",
    ],
)
def test_bind_page_accepts_true_formulas(list_equation_errors, text):
    assert list_equation_errors(text) == []


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("Then\n\n$$ a + a = a^2 \\given{pairs} $$", "3: this formula, given 'pairs': it is false"),
        ("$$ a + a = a^2 \\given{pairs} $$", "instance 2 of 2 (a = 3): relation 1 reads 6 = 9"),
        ("$$ a = b $$", "1: this display is not checked"),
        (r"$$ a + b \given{pairs} $$", "states no relation"),
        (r"$$ a < b \given{pair} $$", "Did you mean 'pairs'?"),
        (r"$$ a < b \given{} $$", "name the instances"),
        (r"$$ c = a + b \given{pairs} $$", "no checked formula uses"),
        (r"$$ a = b \exempt{hard} $$", "give the reason"),
        (r"$$ a = 2 \suppose{pairs} $$", "within a sentence"),
        (r"$$ a > b \given{pairs: 9 \cdot} $$", "after the colon"),
        (r"So \given{pairs}.", "would reach the page"),
        (THEOREM_TEMPLATE % "So $a < b$.", "3: this theorem's formula $a < b$ is not checked"),
        (THEOREM_TEMPLATE % "The least is $a + b$.", "is not checked"),
        (THEOREM_TEMPLATE % "Let $a < b \\given{pairs}$.\nThen $b \\le a$.", "4: this formula"),
        (r"So $\val{three} < \val{minus}$.", "reads 3 < -2, which is false"),
    ],
)
def test_bind_page_reports_formula_errors(list_equation_errors, text, expected_message):
    assert any(expected_message in error_text for error_text in list_equation_errors(text))


@pytest.mark.parametrize(
    "documentation_filename", ["reference/equations.md", "reference/markup.md"]
)
def test_bind_page_accepts_documentation_examples(
    documentation_filename, captured_display_outputs, tmp_path
):
    documentation_text = (Path(__file__).parents[3] / "docs" / documentation_filename).read_text(
        encoding="utf-8"
    )
    markdown_examples = re.findall(r"^````markdown\n(.*?)^````", documentation_text, re.S | re.M)
    (tmp_path / "a.md").write_text("\n".join(markdown_examples), encoding="utf-8")
    chapter, namespace = read_chapter(Project(tmp_path), "a"), {}
    for code in re.findall(r"^```python\n(.*?)^```", documentation_text, re.S | re.M):
        exec(code, namespace)
    for cell in chapter.code_cells:
        exec(cell.text, namespace)
    page = bind_page(chapter, [captured_display_outputs] + [[]] * (len(chapter.code_cells) - 1))
    assert page.figures or page.equations.formulas
    assert [*page.problems, *page.equations.iter_unchecked_formula_errors()] == []


@pytest.mark.slow
def test_build_links_display_to_evidence_and_rechecks_without_executing(tiny_book):
    tiny_book.append(
        "```{code-cell} ipython3\nfrom aebook.evidence import given\n"
        'given("halves", [{"a": a, "f": lambda x: x / 2} for a in (1, 3)], what="odd numbers")\n```'
    )
    formula_line_number = tiny_book.append("$$\nf(a) + f(a) = a \\given{halves}\n$$")
    tiny_book.append("$$\n\\lim_{h \\to 0} h = 0 \\exempt{no instance reaches a limit}\n$$")
    tiny_book.run_successfully()
    page_html, claims_page_html = (
        tiny_book.read(f"_build/html/book/{name}.html") for name in ("tiny", "claims")
    )
    assert page_html.count('href="claims.html#evaluated-tiny-1"') == 1
    assert "evaluated-tiny-2" not in page_html
    for expected_fragment in [
        'id="evaluated-tiny-1"',
        "2 instances: odd numbers",
        "no instance reaches a limit",
    ]:
        assert expected_fragment in claims_page_html
    tiny_book.edit("book/tiny.md", "f(a) + f(a)", "f(a) - f(a)")
    output = tiny_book.run_expecting_failure()
    assert "Executing 0 of" in output
    assert (
        f"book/tiny.md:{formula_line_number}: this formula, given 'halves': it is false" in output
    )
