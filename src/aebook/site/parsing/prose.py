"""Finds formulas, roles and sentences within the blocks of MyST source.

Validation reads the source and not the doctree, so that errors have line numbers and the site,
the PDF and the notebooks share one substituted text. The MyST parser gives no inline offsets,
so ``TOKEN_PATTERN`` supplies them. Every ``mask_*`` function preserves offsets and line breaks.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from aebook.site.parsing.blocks import Block, parse_blocks

TOKEN_PATTERN = re.compile(
    r"""
      (?P<comment> <!--.*?--> )
    | (?<!\\) \{(?P<role>[\w:-]+)\} `(?P<content>[^`]+)`
    | (?P<code> (?<![`\\]) (?P<ticks>``?) (?!`) .+? (?<!`) (?P=ticks) (?!`) )
    | (?<!\\) \$\$ (?P<display>.+?) \$\$ (?:[ ]*\((?P<label>[\w-]+)\))?
    | (?<!\\) \$ (?P<inline>.+?) (?<!\\) \$
    """,
    re.X | re.S,
)
#: The TeX macros that specify how a formula is checked. They render as nothing.
FORMULA_MARKS = ("given", "tight", "suppose", "exempt")
_BALANCED_BRACES = r"(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*"
MACRO_PATTERN = re.compile(
    rf"\\(?P<macro>val|lit|{'|'.join(FORMULA_MARKS)})\{{(?P<content>{_BALANCED_BRACES})\}}"
)
# Abbreviations and initials do not end a sentence; "etc." does only before a capital.
SENTENCE_END_PATTERN = re.compile(
    r"""
    (?: (?<!\b[eE]\.g) (?<!\b[iI]\.e) (?<!\bvs) (?<!\bal) (?<!\b[cC]f) (?<!\bviz) (?<!\bresp)
        (?<!\bapprox) (?<!\bFig) (?<!\bEq) (?<!\bpp) (?<!\bDr) (?<!\bi\.i\.d) (?<!\bw\.r\.t)
        (?<!\s[A-HJ-Z]) (?<!\betc) \. | (?<=\betc) \. (?=\s+[A-Z]) | [?!]
    ) [\0*_")”]* \s+
    """,
    re.X,
)


def mask_with_spaces(text: str) -> str:
    """Replace every character except newlines with a space."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def mask_matches(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: mask_with_spaces(match[0]), text)


def mask_blocks(text: str, *kinds: str) -> str:
    """Replace the plain blocks of the given ``kinds`` with spaces."""
    spans = [(block.start, block.end) for block in find_non_directive_blocks(text, *kinds)]
    mask_replacements = [(start, end, mask_with_spaces(text[start:end])) for start, end in spans]
    return replace_spans(text, mask_replacements)


def mask_listings_and_comments(text: str) -> str:
    """Replace comments and code listings with spaces."""
    comments = [token for token in find_inline_markup_tokens(text) if token["comment"]]
    mask_replacements = [(*token.span(), mask_with_spaces(token[0])) for token in comments]
    return replace_spans(mask_blocks(text, "comment", "listing"), mask_replacements)


def strip_formula_check_macros(tex: str) -> str:
    """Remove the ``FORMULA_MARKS`` macros from ``tex``."""
    return MACRO_PATTERN.sub(lambda macro: "" if macro["macro"] in FORMULA_MARKS else macro[0], tex)


def find_directives(text: str) -> list[Block]:
    return [block for block in parse_blocks(text) if block.is_directive]


def find_non_directive_blocks(text: str, *kinds: str) -> list[Block]:
    """Return the blocks of the given ``kinds`` that are not directives."""
    return [block for block in parse_blocks(text) if block.kind in kinds and not block.is_directive]


def iter_headings_with_anchors(text: str) -> Iterator[tuple[Block, str | None]]:
    """Yield each heading, with the name of the target directly above it if there is one."""
    for previous_block, block in pairwise([None, *parse_blocks(text)]):
        if block and block.kind == "heading":
            yield (
                block,
                previous_block.argument
                if previous_block and previous_block.kind == "target"
                else None,
            )


@lru_cache(maxsize=256)
def find_inline_markup_tokens(text: str) -> tuple[re.Match[str], ...]:
    """Return the roles, formulas, code spans and HTML comments. None crosses a block boundary."""
    block_boundary_offsets = {0, len(text)}
    for block in parse_blocks(text):
        block_boundary_offsets |= {block.start, block.end}
    verbatim_starts = {
        block.start for block in find_non_directive_blocks(text, "comment", "listing")
    }
    tokens: list[re.Match[str]] = []
    for start, end in pairwise(sorted(block_boundary_offsets)):
        if start not in verbatim_starts:
            tokens += TOKEN_PATTERN.finditer(text, start, end)
    return tuple(tokens)


def replace_spans(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Apply ``replacements``, which are ``(start, end, new_text)`` in increasing order."""
    parts, copied_offset = [], 0
    for start, end, new_text in replacements:
        parts += [text[copied_offset:start], new_text]
        copied_offset = end
    return "".join([*parts, text[copied_offset:]])


def replace_inline_markup_tokens(replace: Callable[[re.Match[str]], str], text: str) -> str:
    """Replace each token of ``text`` with ``replace(token)``."""
    return replace_spans(
        text, ((*token.span(), replace(token)) for token in find_inline_markup_tokens(text))
    )


def find_sentence_span_ending_at(text: str, offset: int) -> tuple[int, int]:
    """Return the span of the sentence that ends at ``offset``. It may include displays."""
    preceding_blocks = [
        block for block in parse_blocks(text) if block.start < offset and block.kind != "item"
    ]
    while len(preceding_blocks) > 1 and "display" in (
        preceding_blocks[-2].kind,
        preceding_blocks[-1].kind,
    ):
        is_adjacent = not text[preceding_blocks[-2].end : preceding_blocks[-1].body].strip()
        if not is_adjacent or preceding_blocks[-2].kind not in ("display", "paragraph"):
            break
        preceding_blocks.pop()
    block_start_offset = preceding_blocks[-1].body if preceding_blocks else 0
    if (
        preceding_blocks and preceding_blocks[-1].is_directive and offset <= block_start_offset
    ):  # in the directive's argument
        block_start_offset = text.index("}", preceding_blocks[-1].start) + 1
    elif preceding_blocks and preceding_blocks[-1].kind == "row":
        block_start_offset += (
            mask_matches(TOKEN_PATTERN, text[block_start_offset:offset]).rfind("|") + 1
        )

    masked_text = TOKEN_PATTERN.sub(
        _mask_token_for_sentence_splitting, text[block_start_offset:offset]
    ).rstrip("\0 \n")
    sentence_starts = [match.end() for match in SENTENCE_END_PATTERN.finditer(masked_text)]
    indent_width = len(masked_text) - len(masked_text.lstrip())
    return block_start_offset + max(
        sentence_starts, default=indent_width
    ), block_start_offset + len(masked_text)


def _mask_token_for_sentence_splitting(token: re.Match[str]) -> str:
    """Mask a claim role with NULs and any other token with x, keeping a display's final stop."""
    if token["role"] == "claim":
        return "\0" * len(token[0])
    ends_sentence = re.search(
        r"\.\s*(\\end\{\w+\}\s*)?$", strip_formula_check_macros(token["display"] or "")
    )
    return "x" * (len(token[0]) - 1) + ("." if ends_sentence else "x")


def extract_outline(text: str) -> list[str]:
    """Return what can affect other pages: titles, anchors, numbered blocks, terms and citations."""
    outline = [
        token[0]
        for token in find_inline_markup_tokens(text)
        if re.match("cite|claim", token["role"] or "")
    ]
    for block in parse_blocks(text):
        if block.kind == "glossary":
            outline.append(text[block.body : block.end])
        elif block.kind == "heading":
            outline.append(text[block.start : block.end])
        elif block.is_directive or (block.kind in ("target", "display") and block.argument):
            labels = [block.options.get("label"), block.options.get("name")]
            outline.append(f"{block.kind} {block.argument} {labels}")
    return outline
