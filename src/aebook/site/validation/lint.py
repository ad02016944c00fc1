"""The checks that need only the source: hard-coded numbers, unchecked claims, missing anchors."""

import re
from collections.abc import Iterator

from aebook.evidence.cells import NAME_PATTERN
from aebook.site.parsing import prose
from aebook.site.parsing.prose import (
    find_directives,
    find_inline_markup_tokens,
    find_non_directive_blocks,
    mask_matches,
)

LintError = tuple[int, str]  # an offset into the text, and a message

NUMBER_PATTERN = re.compile(
    r"""
      \d* (?:\.|\{\.\}) \d+ | \d+ \{,\} \d+                  # a decimal
    | \d \s* (?:\\?%|per\s?cent)                             # a percentage
    | (?<![^\W_]) (?<!\^) (?<![^\s(]_) (?<![_^]\{)           # outside a subscript or a power,
      \d+ \}? \s* (?:/|⁄|÷|\\over\b|\\div\b) \s* \{? \d+     # a fraction
    | \\[a-z]*frac \s* (?:\{\s*-?\d+\s*\}|\d) \s* (?:\{\s*\d+\s*\}|\d)
    | [¼-¾⅐-⅞]
    | (?<![^\W_]) \d [eE] [-+−]? \d+                         # scientific notation
    | (?: (?<![^\W_]) | \\[a-zA-Z]+ ) \d\d+                  # two or more digits outside a name
    """,
    re.X,
)
# Applied only outside formulas, where 5k would be a product.
MAGNITUDE_PATTERN = re.compile(r"(?<![\w.])\d(?:[kKM]|\s+(?:hundred|thousand|[mb]illion))\b")
# Digits in the next three patterns are not results.
MARKUP_PATTERN = re.compile(
    r"^[ >]*:(?:label|name|class|widths?|header-rows):.* | \]\((?![-−\d.,\s]+\))[^)]*\)"
    r"| https?://[^\s>]* | \[\^\w+\]",
    re.X | re.M,
)
TEX_NOTATION_PATTERN = re.compile(r"\\[,;:! ]|~|(?<=_\{)[\d,]+(?=\})|(?<=[^\d]\^\{)-?1/[23](?=\})")
CALL_ARGUMENTS_PATTERN = re.compile(r"(?<=\w)[(\[].*[)\]]", re.S)
COMPARISON_PATTERN = re.compile(
    r"\b(?:(?:lower|higher|better|worse|smaller|larger|bigger|less|more|greater|fewer|faster|slower"
    r"|closer|nearer)(?:\s+(?!rather|other)[\w'’-]+){0,4}?\s+than"
    r"|beat(?:s|en)?|(?:outperform|exceed)(?:s|ed)?|surpass(?:es|ed)?)\b",
    re.I,
)
# After a determiner or "marked", the symbol is a noun. Elsewhere it resembles a claim's mark.
CHECK_MARK_PATTERN = re.compile(
    r"(?P<determiner>\b(?:a|the|each|every|no|its|marked)\s+)?[✓✔✅☑]", re.I
)
PARAGRAPH_PATTERN = re.compile(r"(?:.*\S.*\n?)+")
THEOREM_DIRECTIVES = {f"prf:{kind}" for kind in ("theorem", "proposition", "lemma", "corollary")}
# The content of these directives would bypass validation.
BANNED_DIRECTIVES = {
    "include",
    "literalinclude",
    "eval-rst",
    "csv-table",
    "list-table",
    "math",
    "raw",
}


def lint_prose(text: str) -> Iterator[LintError]:
    """Yield every error in ``text`` that does not depend on the cells' results."""
    yield from find_hard_coded_number_errors(text)
    yield from find_unchecked_claim_errors(text)
    yield from find_structure_errors(text)
    yield from find_math_markup_errors(text)


def find_hard_coded_number_errors(text: str) -> Iterator[LintError]:
    """Yield an error for each number that is neither a published value nor a marked literal."""
    visible_text = mask_matches(
        MARKUP_PATTERN, prose.replace_inline_markup_tokens(_mask_allowed_digits, text)
    )
    label_spans = [
        (plain_block.start, plain_block.end)
        for plain_block in find_non_directive_blocks(text, "target", "comment")
    ]
    for block in find_directives(text):
        if block.kind in ("plot", "source", "solution"):
            opening_line = text[block.start : block.body].partition("\n")[0]
            label_spans.append((block.start, block.start + len(opening_line)))
    for plain_block in find_non_directive_blocks(text, "item"):
        if plain_block.argument:
            start = text.index(plain_block.argument, plain_block.start)
            label_spans.append((start, start + len(plain_block.argument) + 1))
    for start, end in label_spans:
        spaces = prose.mask_with_spaces(text[start:end])
        visible_text = visible_text[:start] + spaces + visible_text[end:]
    magnitude_matches = MAGNITUDE_PATTERN.finditer(_mask_inline_markup_and_listings(text))
    for number_match in [*NUMBER_PATTERN.finditer(visible_text), *magnitude_matches]:
        yield (
            number_match.start(),
            f"typed number '{' '.join(number_match[0].split())}'. Publish it from a cell and write "
            "{val}`name` (\\val{name} in mathematics). If it is not a result, mark it {lit}`…` or "
            "\\lit{…}.",
        )


def _mask_allowed_digits(token: re.Match[str]) -> str:
    """Mask the parts of ``token`` in which digits are allowed, preserving its length."""
    text, role = token[0], token["role"] or ""
    if token["comment"] or role in ("val", "lit", "claim") or role.startswith("cite"):
        return prose.mask_with_spaces(text)
    if role in ("ref", "prf:ref", "numref", "eq", "doc"):
        title_match = re.match(r"(.*)<.*>$", token["content"], re.S)
        return (title_match[1] if title_match else "").ljust(len(text))
    if token["code"]:
        return mask_matches(CALL_ARGUMENTS_PATTERN, text)
    if token["label"]:
        text = text[: token.start("label") - token.start()]
    text = prose.MACRO_PATTERN.sub(lambda macro: "x" + prose.mask_with_spaces(macro[0])[1:], text)
    return mask_matches(TEX_NOTATION_PATTERN, text).replace("](", ") ").ljust(len(token[0]))


def _mask_inline_markup_and_listings(text: str) -> str:
    """Mask formulas, code spans and roles with x, and comments and listings with spaces."""
    tokens = [token for token in find_inline_markup_tokens(text) if not token["comment"]]
    mask_replacements = [(*token.span(), re.sub(r"[^\n]", "x", token[0])) for token in tokens]
    return prose.replace_spans(prose.mask_listings_and_comments(text), mask_replacements)


def find_unchecked_claim_errors(text: str) -> Iterator[LintError]:
    """Yield an error for each theorem, and each comparison of values, that has no claim role."""
    remedy = 'Check it with claim("name", …) in a cell, and put {claim}`name` after it.'
    claim_offsets = [
        token.start() for token in find_inline_markup_tokens(text) if token["role"] == "claim"
    ]
    for block in find_directives(text):
        has_claim = any(block.body <= offset < block.end for offset in claim_offsets)
        if block.kind in THEOREM_DIRECTIVES and not has_claim:
            yield block.start, f"this {block.kind.removeprefix('prf:')} has no check. {remedy}"
    masked_text = _mask_inline_markup_and_listings(text)
    for paragraph in PARAGRAPH_PATTERN.finditer(prose.mask_listings_and_comments(text)):
        comparison_match = COMPARISON_PATTERN.search(masked_text, *paragraph.span())
        has_value = "{val}`" in paragraph[0] or r"\val{" in paragraph[0]
        if comparison_match and has_value and "{claim}`" not in paragraph[0]:
            phrase = " ".join(text[comparison_match.start() : comparison_match.end()].split())
            yield comparison_match.start(), f"'{phrase}' compares results with no check. {remedy}"
    for check_mark_match in CHECK_MARK_PATTERN.finditer(masked_text):
        if not check_mark_match["determiner"]:
            yield (
                check_mark_match.start(),
                f"a typed {check_mark_match[0]} looks like a claim's mark. {remedy}",
            )


def iter_citable_offsets_and_anchors(text: str) -> Iterator[tuple[int, str | None]]:
    """Yield the offset of each citable element, with its anchor or ``None``."""
    for heading, anchor in prose.iter_headings_with_anchors(text):
        yield heading.start, anchor
    for display in find_non_directive_blocks(text, "display"):
        if display.argument:
            yield display.start, f"equation-{display.argument}"
    for block in find_directives(text):
        if block.kind == "plot":
            yield block.start, block.argument
        elif block.kind in ("figure", "table"):
            yield block.start, block.options.get("name")
        elif re.fullmatch("exercise|prf:(?!proof$).*", block.kind):
            yield block.start, block.options.get("label")


def find_structure_errors(text: str) -> Iterator[LintError]:
    """Yield errors for missing anchors, invalid headings, banned directives and bare plots."""
    for offset, anchor in iter_citable_offsets_and_anchors(text):
        if not NAME_PATTERN.fullmatch(anchor or ""):
            remedy = "Put `(a-name)=` above a heading, `:label:` in a block or `:name:` in a table."
            yield offset, f"this needs an anchor of lower-case words joined by hyphens. {remedy}"
    for heading, _ in prose.iter_headings_with_anchors(text):
        if re.search(r"\{val\}|\\val|\{claim\}", heading.argument):
            yield heading.start, "a heading cannot hold a value or claim. Move it below."
        if "#" not in text[heading.start : heading.body]:
            yield heading.start, "write a heading after # signs."
    for block in find_directives(text):
        if block.kind in BANNED_DIRECTIVES:
            remedy = "Write it in the chapter, as Markdown, a {table} or between dollars."
            yield block.start, f"validation cannot read a {{{block.kind}}} block. {remedy}"
        caption = text[block.body : block.end].strip()
        if block.kind == "plot" and not (block.options.get("alt") and caption):
            yield block.start, "a plot needs `:alt:` text and a caption. Add them."


def find_math_markup_errors(text: str) -> Iterator[LintError]:
    """Yield an error for TeX that would not render as mathematics, or would bypass validation."""
    display_offsets = {block.body for block in find_non_directive_blocks(text, "display")}
    for token in find_inline_markup_tokens(text):
        if token["role"] == "math":
            yield token.start(), "write mathematics between dollars."
        if token["display"] and token.start() not in display_offsets:
            yield token.start(), "a display must stand alone. Put a blank line above and below it."
    for paragraph in PARAGRAPH_PATTERN.finditer(_mask_inline_markup_and_listings(text)):
        if tex_command_match := re.search(r"(?<!\\)\\(?!val|lit)[a-zA-Z]{2,}", paragraph[0]):
            remedy = "Write mathematics between dollars, with `aligned` for several lines."
            offset = paragraph.start() + tex_command_match.start()
            yield offset, f"'{tex_command_match[0]}' would reach the page raw. {remedy}"
