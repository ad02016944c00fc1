"""Each validation error, triggered in a small book and reported by the build commands."""

import pytest

with_each_build_command = pytest.mark.parametrize(
    "command", ["aebook build", "jupyter-book build ."]
)


def format_hidden_input_cell(code):
    return f"```{{code-cell}} ipython3\n:tags: [hide-input]\n\n{code}\n```"


# The appended text, the error's line offset within it, and the expected message.
ERROR_CASES = [
    ("The error is\nabout 0.175.", 1, "typed number '0.175'. Publish it"),
    ("$$\nx = \\frac{7}{40}\n$$", 1, "typed number"),
    ("| a |\n|---|\n| 25% |", 2, "typed number '25"),
    ("It is {val}`thrid`.", 0, "Did you mean 'third'?"),
    ("It is $\\val{rate[2]}$.", 0, "no entry 2"),
    ("It is {val}`rate:<0.1`.", 0, "the bound <0.1 is false"),
    ("It is \\val{third}.", 0, "unfilled"),
    ("(a-third)=\n## About {val}`third`", 1, "a heading cannot hold a value"),
    ("Bad\n$\\nosuchmacro$.", 1, "bad TeX"),
    (":::{prf:theorem}\n:label: thm-a\nAll is well.\n:::", 0, "this theorem has no check"),
    ("{val}`third` is lower than that.", 0, "'lower than' compares results with no check"),
    ("So.{claim}`missing`", 0, "no check is named 'missing'"),
    (format_hidden_input_cell('claim("idle", less(rate, 1))'), 3, "no text uses the claim 'idle'"),
    (format_hidden_input_cell("x = 1\npublish(idle=x)"), 4, "no text uses the value 'idle'"),
    (format_hidden_input_cell("publish(third=1)"), 3, "'third' is defined twice"),
    (
        format_hidden_input_cell('claim("wrong", less(1, rate))') + "\n\nSo.{claim}`wrong`",
        3,
        "'wrong' is false: 1 is not",
    ),
    (
        format_hidden_input_cell('claim("same", equal(third(), third()))') + "\n\nSo.{claim}`same`",
        3,
        "cannot fail",
    ),
    ("## No anchor", 0, "needs an anchor"),
    (":::{exercise} No label\nDo it.\n:::", 0, "needs an anchor"),
    ("(other)=\n## Again", 1, "the anchor 'other' is used twice"),
    (":::{plot} fig-none\n:alt: Nothing.\n\nA caption.\n:::", 0, "no cell draws this plot"),
    (":::{plot} fig-bare\n:::", 0, "needs `:alt:` text and a caption"),
]


@with_each_build_command
def test_build_reports_every_error_with_its_line_on_each_run(tiny_book, command):
    expected_errors = [
        (tiny_book.append(myst_text) + line_offset, expected_message)
        for myst_text, line_offset, expected_message in ERROR_CASES
    ]
    for _ in range(2):
        output_lines = tiny_book.run_expecting_failure(command).splitlines()
        for line_number, expected_message in expected_errors:
            assert any(
                f"book/tiny.md:{line_number}: " in output_line and expected_message in output_line
                for output_line in output_lines
            ), expected_message


@with_each_build_command
def test_build_fails_on_cell_error_or_warning(tiny_book, command):
    error_line = tiny_book.append(format_hidden_input_cell('x = float("nan")\npublish(x=x)')) + 4
    warning_line = (
        tiny_book.append(
            format_hidden_input_cell('import warnings\nwarnings.warn("careful")'), "book/other.md"
        )
        + 3
    )
    for _ in range(2):
        output = tiny_book.run_expecting_failure(command)
        assert (
            f"book/tiny.md:{error_line}: the cell failed with ValueError: cannot publish 'x'"
            in output
        )
        assert f"book/other.md:{warning_line}: the cell warned" in output


@with_each_build_command
def test_build_fails_on_broken_cross_page_reference_on_each_run(tiny_book, command):
    tiny_book.run_successfully(command)
    tiny_book.edit("book/tiny.md", "(tiny-result)=", "(tiny-outcome)=")
    for _ in range(2):
        assert (
            "other.md:8: WARNING: undefined label: 'tiny-result'"
            in tiny_book.run_expecting_failure(command)
        )


def test_build_keeps_site_after_sphinx_warning(tiny_book):
    tiny_book.run_successfully()
    original_files = tiny_book.read_files()
    line_number = tiny_book.append("See {ref}`nowhere`.")
    for _ in range(2):
        assert f"tiny.md:{line_number}: WARNING" in tiny_book.run_expecting_failure()
        assert tiny_book.read_files() == original_files


def test_build_reports_source_line_below_substituted_table(tiny_book):
    tiny_book.append(format_hidden_input_cell('publish(rows={"n": range(9)})'))
    tiny_book.append("{val}`rows`")
    first_reference_line = tiny_book.append("See {ref}`nowhere`.")
    tiny_book.append(":::{table} Rows.\n:name: rows\n\n{val}`rows`\n\n:::")
    second_reference_line = tiny_book.append("See {ref}`elsewhere`.")
    output = tiny_book.run_expecting_failure()
    assert f"tiny.md:{first_reference_line}: WARNING: undefined label: 'nowhere'" in output
    assert f"tiny.md:{second_reference_line}: WARNING: undefined label: 'elsewhere'" in output


def test_build_renders_values_and_evidence(tiny_book):
    tiny_book.run_successfully()
    page_html, claims_page_html = (
        tiny_book.read(f"_build/html/book/{name}.html") for name in ("tiny", "claims")
    )
    assert "A third is 1/3" in page_html
    assert "<mn>0.123</mn>" in page_html
    assert '<section id="tiny-result">' in page_html
    assert 'href="claims.html#evidence-tiny-below-half"' in page_html
    assert 'id="evidence-tiny-below-half"' in claims_page_html
    assert '<section id="claims-tiny-all">' in claims_page_html
    for expected_fragment in ["It is less than a half.", "Exact", "1/3 &lt; 1/2", "its cell"]:
        assert expected_fragment in claims_page_html


def test_kernel_build_accepts_scipy_function_in_instances(tiny_book):
    code = "from scipy.special import expit\nfrom aebook.evidence import given\n"
    code += "given('points', [dict(a=0.3, s=expit)], what='a point')\n"
    tiny_book.edit("book/tiny.md", "rate = float", f"{code}rate = float")
    tiny_book.append("$$\ns(a) + s(-a) = 1 \\given{points}\n$$")
    tiny_book.run_successfully("jupyter-book build .")
