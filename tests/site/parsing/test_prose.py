import pytest

from aebook.site.parsing.prose import (
    extract_outline,
    find_inline_markup_tokens,
    find_sentence_span_ending_at,
)


def test_find_tokens_stops_at_block_boundary():
    assert not find_inline_markup_tokens("- It costs $5\n- or $6")


@pytest.mark.parametrize(
    ("old_text", "new_text", "changes_outline"),
    [("Words", "Other words", False), ("# a", "# b", False), ("Title", "Name", True),
     ("(top)", "(start)", True), ("ex-a", "ex-b", True), ("eq-a", "eq-b", True)],
)  # fmt: skip
def test_extract_outline_changes_only_with_cross_page_content(old_text, new_text, changes_outline):
    myst_text = "(top)=\n# Title\n\nWords\n\n```\n# a\n```\n\n$$ x $$ (eq-a)\n\n"
    myst_text += "- :::{exercise}\n  :label: ex-a\n  :::"
    assert (
        extract_outline(myst_text) != extract_outline(myst_text.replace(old_text, new_text))
    ) == changes_outline


@pytest.mark.parametrize(
    ("myst_text", "expected_sentence"),
    [
        ("One. Two is $0. x$.{claim}`a` ", "Two is $0. x$."),
        (":label: a\nOne.{claim}`a` Two\nlines.", "Two\nlines."),
        ("Old. So\n\n$$ x = y. $$\n", "So\n\n$$ x = y. $$"),
        ("So\n\n$$ x. $$ (eq-a)\n\nNew one.", "New one."),
        ("{val}`table`\n\nNew one.", "New one."),
        ("So\n\n$$ x $$\n\nholds.", "So\n\n$$ x $$\n\nholds."),
        ("Then\n1. first;\n2. second;", "second;"),
        ("Old. No code, e.g. PCA's, wins.", "No code, e.g. PCA's, wins."),
        ("Old. Not ours vs. PCA.", "Not ours vs. PCA."),
        ("Old. Not so in Rifai et al. Or here.", "Not so in Rifai et al. Or here."),
        ("So\n\n$$ x. \\given{a} $$\n\nNew one.", "New one."),
        ("| a | b |\n|---|---|\n| One. | Two $|x|$.", "Two $|x|$."),
        (":::{table} Old. A caption.", "A caption."),
    ],
)
def test_find_sentence_before_returns_last_sentence(myst_text, expected_sentence):
    sentence_start, sentence_end = find_sentence_span_ending_at(myst_text, len(myst_text))
    assert myst_text[sentence_start:sentence_end] == expected_sentence
