import re

import pytest

from aebook.site.export.tex_toolchain import (
    LOCATION_PREFIX,
    TEX_FILENAME,
    map_log_problems_to_source_lines,
)


@pytest.mark.parametrize(
    ("tex_log", "expected_pattern"),
    [
        (
            "LaTeX Warning: Float too large for page by 9.0pt on input line 2.",
            "a.md:7: this figure",
        ),
        ("Hyper reference `b:c' on page 3 undefined on input line 2.", "a.md:7: .* leaves out b:c"),
        ("Overfull \\vbox (40.0pt too high) has occurred []\n\n[12]", "on page 12 .* too tall"),
        ("! LaTeX Error: File `framed.sty' not found.", "lacks framed.sty.* texlive-xetex"),
        ("Overfull \\hbox (1.5pt too wide) in paragraph at lines 2--3", "^$"),
    ],
)
def test_find_problems_parses_log(tmp_path, tex_log, expected_pattern):
    tex_path = tmp_path / TEX_FILENAME
    tex_path.write_text(f"{LOCATION_PREFIX}a.md:7\ntext\n{LOCATION_PREFIX}a.md:9\n")
    assert re.search(
        expected_pattern, "".join(map(str, map_log_problems_to_source_lines(tex_path, tex_log)))
    )
