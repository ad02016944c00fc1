"""`verify` detects every visible change, and `record` never reuses an edition number."""

import json
import linecache
import re
import shutil
from contextlib import chdir, redirect_stdout
from pathlib import Path

import pytest

from aebook.evidence import formatting
from aebook.site import build, verification
from aebook.site.errors import BookError
from aebook.site.execution.outputs import make_display_output, make_error_output
from aebook.site.execution.shell import CapturingStream
from aebook.site.project import Project

EXTRA_SOURCE = r"""
:::{prf:theorem} Shares
:label: thm-shares

Let the shares be centred. Then the rate is below $\val{pair}$.{claim}`small`
:::

```{code-cell} ipython3
:tags: [hide-input]
from aebook.figures import show
from aebook.figures.style import canvas

BOUND = float(Path("bound.txt").read_text())
publish(pair=[1, 2], rows={"n": [1, 2, 3]})
claim("small", less(rate, 2 * BOUND, what="the rate against its bound"), less(0.1, rate))
print(f"twice the rate is {2 * rate:.3f}")
```

{val}`rows`

The last word.
"""
FIGURE_SOURCE = """
```{code-cell} ipython3
import numpy as np

from aebook.figures.explorable import Explorable, Slider, written

figure, (ax, beside) = canvas(1, 2, height=1.5)
t = np.linspace(0, 1, 200)
ax.plot(t, np.sin(40 * rate * t))
ax.scatter(t[::20], rate * t[::20], c=rate * t[::20])
ax.set(xlabel="time", ylabel="height")
beside.imshow(np.outer(t[::25], t[::25]) + rate, vmin=0, vmax=2, interpolation="none")
moving = Explorable(figure, Slider("k", ["a", "b"], 0), hint="Slide.")
moving.mark(ax, [[[rate, 0]], [[2 * rate, 0]]], "o", "red")
moving.read_out("rate", written(np.array([rate, 7]), ".3f"))
show("fig-wave", moving)
```

:::{plot} fig-wave
:alt: A wave.

A wave.
:::
"""


def run_chapters_in_current_process(chapters, project):
    """Run the chapters without starting a process, which keeps these tests fast."""
    for chapter in chapters:
        cell_outputs, namespace = [[]], {}

        def capture_display(mime_bundle, cell_outputs=cell_outputs, **_):
            cell_outputs[-1].append(make_display_output(json.loads(json.dumps(mime_bundle)), {}))

        with pytest.MonkeyPatch.context() as patch, chdir(chapter.directory):
            patch.setattr("IPython.display.display", capture_display)
            exec((project.root / "src/model.py").read_text(), namespace)
            for cell in chapter.code_cells:
                cell_outputs.append([])
                cell_code = cell.text.replace("from model import third", "")
                patch.setitem(linecache.cache, "<cell>", (0, None, cell_code.splitlines(True), ""))
                with redirect_stdout(CapturingStream("stdout", cell_outputs[-1])):
                    try:
                        exec(compile(cell_code, "<cell>", "exec"), namespace)
                    except ZeroDivisionError as error:
                        cell_outputs[-1].append(make_error_output("ZeroDivisionError", str(error)))
                        break
        # A dependency whose hash never matches, so that the outputs are not cached.
        dependency_output = {
            "output_type": "stream",
            "name": "stdout",
            "text": '{"missing": "stale"}',
        }
        yield chapter, [*cell_outputs, [dependency_output]], 0


@pytest.fixture
def book(tiny_book, monkeypatch):
    monkeypatch.setattr(build, "run_in_processes", run_chapters_in_current_process)
    monkeypatch.setattr("os.environ", dict(tiny_book.environment))
    tiny_book.write("book/bound.txt", "0.25")
    tiny_book.write("pyproject.toml", '[project]\nversion = "3.0"\n')
    tiny_book.append(EXTRA_SOURCE)
    return tiny_book


def record_book_edition(book):
    verification.execute_book_and_write_record(Project(book.root))


def verify_book(book, *arguments, **options):
    verification.verify_book(Project(book.root), *arguments, **options)


def capture_book_error_message(command_function, *arguments, **options):
    with pytest.raises(BookError) as error_info:
        command_function(*arguments, **options)
    return str(error_info.value)


def execute_book_and_get_edition(book):
    return build.execute_and_validate_book(Project(book.root), book.root / "_build").edition


def find_line_number(book, text, name="book/tiny.md"):
    return book.read(name).partition(text)[0].count("\n") + 1


def test_cli_records_verifies_and_copies_record_to_site(tiny_book):
    tiny_book.run_successfully("aebook record")
    stdout = tiny_book.run_successfully("aebook verify")
    assert "Executing 2 of 2" in stdout
    assert "2 values, 1 claim and" in stdout
    assert "unrecorded" not in tiny_book.run_successfully("jupyter-book build .")
    assert tiny_book.read("_build/html/results.json") == tiny_book.read("book/results.json")
    assert "Verified: the pages" in tiny_book.run_successfully("aebook verify --site _build/html")
    tiny_book.edit("book/tiny.md", "A third is", "A part is")
    tiny_book.run_successfully("aebook preview tiny")
    assert "A part is" in tiny_book.run_expecting_failure("aebook verify tiny")
    assert "draft" in tiny_book.run_successfully(
        "aebook verify tiny --against _build/preview/tiny/results.json"
    )


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_message"),
    [
        ("Let the shares be centred. Then", "Now", "text changed\n    - Let the shares"),
        ("$r = ", "$r = -", "text changed"),
        ("The last word.", "The last word!", "- The last word.\n    + The last word!"),
        ("less than a half", "more than a half", "+ It is more than a half."),
        ("less(0.1, rate)", "less(-1.0, rate)", 'source: published "less(0.1, rate)", rebuilt'),
        ("rate against its bound", "bound against the rate", "check 1, what: published"),
        ("from pathlib import Path", "from pathlib import Path  # files", "code changed"),
    ],
)
def test_verify_reports_edit_with_line_and_marks_draft(book, old_text, new_text, expected_message):
    record_book_edition(book)
    assert execute_book_and_get_edition(book) == "3.0"
    expected_line_number = find_line_number(book, old_text)
    book.edit("book/tiny.md", old_text, new_text)
    error_report = capture_book_error_message(verify_book, book)
    assert expected_message in error_report
    assert f"\nbook/tiny.md:{expected_line_number}: " in error_report
    assert execute_book_and_get_edition(book) == "3.0 (unrecorded draft)"
    verify_book(book, "book/other")


@pytest.mark.parametrize(
    ("filename", "old_text", "new_text", "expected_message"),
    [
        ("book/bound.txt", "0.25", "9", 'thresholds: published {"2 * BOUND":'),
        (
            "book/rate.txt",
            "0.12341",
            "0.124",
            "published 0.12341, rebuilt 0.124 (tolerance 0.0005)",
        ),
        ("book/rate.txt", "0.12341", "0.13", "- twice the rate is 0.247"),
        ("src/model.py", "(1, 3)", "(10**20, 3 * 10**20 + 1)", "value 'third': published \"1/3\""),
        ("book/tiny.md", "hide-input", "remove-cell", "options changed"),
        ("_config.yml", "Tiny", "Small", "+ title: Small"),
        ("_toc.yml", "other\n- file: book/claims", "claims\n- file: book/other", "_toc.yml: entry"),
    ],
)
def test_verify_reports_change_outside_prose(book, filename, old_text, new_text, expected_message):
    record_book_edition(book)
    book.edit(filename, old_text, new_text)
    assert expected_message in capture_book_error_message(verify_book, book)


def test_verify_tolerates_rounding_but_not_text_change(book):
    record_book_edition(book)
    book.write("book/rate.txt", "0.1237")
    verify_book(book)
    assert execute_book_and_get_edition(book) == "3.0"
    book.edit("book/tiny.md", "A third is", "A fourth is")
    assert "A fourth is" in capture_book_error_message(verify_book, book)


def test_verify_reports_change_in_value_tex(book, monkeypatch):
    record_book_edition(book)
    format_array = formatting._format_array

    def format_array_with_reversed_tex(values, spec):
        formatted = format_array(values, spec)
        return formatting.FormattedValue(
            format_array(values[::-1], spec).tex, formatted.prose, formatted.tolerance
        )

    monkeypatch.setattr(formatting, "_format_array", format_array_with_reversed_tex)
    assert re.search(
        r"- .*\(1,\\, 2\).*\n.*\+ .*\(2,\\, 1\)", capture_book_error_message(verify_book, book)
    )


def test_verify_lists_environment_changes_after_difference(book, monkeypatch):
    record_book_edition(book)
    monkeypatch.setenv("MKL_CBWR", "AUTO")
    verify_book(book)
    book.write("book/rate.txt", "0.2")
    assert "rebuilt AUTO" in capture_book_error_message(verify_book, book)


@pytest.mark.parametrize(
    ("edited_fields", "expected_message"),
    [
        ({"value": 0.5, "tolerance": 1}, "published 0.5, rebuilt 0.12341"),
        ({"value": 0.12342, "shown": "0.999"}, 'published as "0.999", but its value prints as'),
        ({"shown": "0.999"}, 'published as "0.999", but its value prints as'),
        ({"tolerance": 1}, "published with tolerance 1, but its format gives 0.0005"),
        ({"value": 10**400}, "published 1000"),
        ({"value": [{}]}, "published [{}]"),
    ],
)
def test_verify_rejects_edited_record(book, edited_fields, expected_message):
    record_book_edition(book)
    record = json.loads(book.read("book/results.json"))
    record["chapters"]["book/tiny"]["values"]["rate:.3f"] |= edited_fields
    book.write("other.json", json.dumps(record))
    error_report = capture_book_error_message(verify_book, book, against=book.root / "other.json")
    assert expected_message in error_report
    assert "aebook record" not in error_report
    assert max(map(len, error_report.splitlines())) < 300


@pytest.mark.parametrize(
    ("record_text", "expected_message"),
    [
        (None, "cannot read the record"),
        ('{"format": 1, "chap', "is damaged"),
        ("[]", "is damaged"),
        ("[" * 100_000, "is damaged"),
        ('{"format": NaN}', "NaN is not a number"),
        ('{"format": 2}', "must contain"),
        ('{"format": 3}', "has format 3"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_verify_rejects_invalid_record_before_executing(
    book, capsys, record_text, expected_message
):
    if record_text:
        book.write("book/results.json", record_text)
    assert expected_message in capture_book_error_message(verify_book, book)
    against_option_report = capture_book_error_message(
        verify_book, book, against=book.root / "book/results.json"
    )
    assert expected_message in against_option_report
    assert "aebook record" not in against_option_report
    assert "Executing" not in capsys.readouterr().out


def test_record_requires_new_version_for_changed_book(book, capsys):
    record_book_edition(book)
    original_record = book.read("book/results.json")
    book.write("book/rate.txt", "0.12342")
    record_book_edition(book)
    assert "Nothing has changed" in capsys.readouterr().out
    book.append("One more sentence.")
    error_report = capture_book_error_message(record_book_edition, book)
    assert "edition 3.0 is recorded already" in error_report
    assert '"3.0+yourname.1"' in error_report
    assert book.read("book/results.json") == original_record

    book.edit("pyproject.toml", "3.0", "3.0+yourname.1")
    record_book_edition(book)
    verify_book(book)
    assert execute_book_and_get_edition(book) == "3.0+yourname.1"
    book.edit("pyproject.toml", "+yourname.1", "")
    assert "edition 3.0 was recorded before" in capture_book_error_message(
        record_book_edition, book
    )


def test_version_change_makes_draft_until_recorded(book, capsys):
    record_book_edition(book)
    book.write("old.json", book.read("book/results.json"))
    book.edit("pyproject.toml", "3.0", "3.1")
    assert execute_book_and_get_edition(book) == "3.1 (unrecorded draft)"
    record_book_edition(book)
    assert execute_book_and_get_edition(book) == "3.1"
    expected_message = "The record is of edition 3.0, and these sources are 3.1."
    assert expected_message in capture_book_error_message(
        verify_book, book, against=book.root / "old.json"
    )
    verify_book(book, "book/tiny", against=book.root / "old.json")
    assert expected_message in capsys.readouterr().out
    book.edit("pyproject.toml", '"3.1"', "3.10")
    assert "Put it in quotes" in capture_book_error_message(record_book_edition, book)


def test_verify_and_record_require_published_anchors(book):
    record_book_edition(book)
    for filename in ["book/tiny.md", "book/other.md"]:
        book.edit(filename, "tiny-result", "tiny-outcome")
    book.edit("pyproject.toml", "3.0", "3.1")
    for command_function in (verify_book, record_book_edition):
        assert "book/tiny#tiny-result: this published anchor is gone" in capture_book_error_message(
            command_function, book
        )
    redirect_line_number = book.append(
        "    aebook_moved: {book/tiny#tiny-result: book/tiny#no}", "_config.yml"
    )
    assert f"_config.yml:{redirect_line_number}: cannot move" in capture_book_error_message(
        verify_book, book
    )
    book.edit("_config.yml", "#no", "#tiny-outcome")
    record_book_edition(book)
    verify_book(book)
    book.edit("_config.yml", "aebook_moved", "# aebook_moved")
    verify_book(book)  # the record carries the redirect forward


def test_record_includes_listings_and_api_anchors(book, monkeypatch):
    module_source = (
        '__all__ = ["listed"]\n\ndef listed():\n    """One."""\n\ndef helper():\n    pass\n'
    )
    book.write("src/shown_package/__init__.py", "")
    book.write("src/shown_package/part.py", module_source)
    monkeypatch.syspath_prepend(book.root / "src")
    book.append(":::{api} shown_package\n:::\n\n:::{source} shown_package.part.helper\n:::")
    book.append("$$\ny = 2x \\exempt{it stands for any display}\n$$ (eq-twice)")
    record_book_edition(book)
    record_by_page = json.loads(book.read("book/results.json"))["chapters"]
    expected_anchors = {"module-shown_package.part", "shown_package.part.listed"}
    assert {
        anchor for anchor in record_by_page["book/tiny"]["anchors"] if "shown_package" in anchor
    } == expected_anchors
    assert "equation-eq-twice" in record_by_page["book/tiny"]["anchors"]
    assert {"claims-tiny-all", "claims-equations"} <= {*record_by_page["book/claims"]["anchors"]}
    verify_book(book, "book/claims")
    book.edit("src/shown_package/part.py", "pass", "return 1")
    assert "listing changed" in capture_book_error_message(verify_book, book)


def test_verify_and_record_list_failed_claims(book):
    record_book_edition(book)
    book.write("book/rate.txt", "0.9")
    book.edit("src/model.py", "(1, 3)", "(2, 3)")
    for command_function in (verify_book, record_book_edition):
        last_lines = capture_book_error_message(command_function, book).splitlines()[-3:]
        assert last_lines[:2] == [
            "2 claims no longer hold:",
            "  book/tiny: below-half: It is less than a half.",
        ]
        assert last_lines[2].startswith("  book/tiny: small: Then the rate is below")
    book.edit("book/tiny.md", "BOUND = ", "BOUND = 1 / 0 * ")
    assert capture_book_error_message(record_book_edition, book).splitlines()[-5:] == [
        "Not checked, because a cell failed before them:",
        "  book/tiny: small",
        "",
        "1 claim no longer holds:",
        "  book/tiny: below-half: 2/3 is not below 1/2",
    ]


def test_verify_site_tolerates_rounding_and_detects_edits(book, tmp_path):
    book.append(FIGURE_SOURCE)
    record_book_edition(book)
    book.run_successfully()
    site_directory = Path(shutil.copytree(book.site, tmp_path / "site"))
    book.write("book/rate.txt", "0.12351")  # 0.124 on the page, and every curve a little moved
    verify_book(book, site=site_directory)

    site_file_edits = [
        ("book/tiny.html", "be centred", "be anything"),
        ("book/other.html", "is 42", "is 43"),
        ("book/claims.html", "It is less than", "It is more than"),
        ("book/tiny.ipynb", "less(0.1, rate)", "less(0.0, rate)"),
        ("_figures/fig-wave.js", "7.000", "8.000"),
        ("_figures/fig-wave.light.svg", "stroke: #1f77b4", "stroke: #d55e00"),
        ("_figures/fig-wave.dark.svg", "</svg>", "<text>wrong</text></svg>"),
    ]
    for filename, old_text, new_text in site_file_edits:
        book.edit(site_directory / filename, old_text, new_text)
    (site_directory / "book/other.ipynb").unlink()
    error_report = capture_book_error_message(verify_book, book, site=site_directory)
    assert all(
        f"{site_directory / filename}: not what the sources give" in error_report
        for filename, *_ in site_file_edits
    )
    assert f"{site_directory / 'book/other.ipynb'}: missing" in error_report
    single_page_report = capture_book_error_message(
        verify_book, book, "book/other", site=site_directory
    )
    assert single_page_report.startswith("2 differences")
