"""Finds the blocks of MyST source and their character offsets, using Sphinx's MyST parser."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import accumulate

from docutils.parsers.rst.directives.misc import TestDirective
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.directives import parse_directive_text
from myst_parser.parsers.mdit import create_md_parser

MYST_EXTENSIONS = ["colon_fence", "deflist", "dollarmath"]
LISTING_DIRECTIVES = {"code", "code-block", "code-cell", "sourcecode"}
BLOCK_KINDS_BY_TOKEN_TYPE = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "dt_open": "paragraph",
    "tr_open": "row",
    "list_item_open": "item",
    "math_block": "display",
    "math_block_label": "display",
    "myst_target": "target",
    "myst_line_comment": "comment",
    "html_block": "html",
    "fence": "listing",
    "code_block": "listing",
}


@dataclass(frozen=True)
class Block:
    """A directive, such as a theorem, or a plain block of a kind in ``BLOCK_KINDS_BY_TOKEN_TYPE``.

    ``start`` is the offset of its first line. Its content is ``text[body:end]``, which excludes
    a directive's fences and options, and list and quotation markers.
    """

    kind: str
    argument: str  # or a heading's title, a target's name, a display's label, an item's number
    start: int
    body: int
    end: int
    options: dict[str, str] = field(default_factory=dict)
    is_directive: bool = False


@lru_cache(maxsize=256)
def parse_blocks(text: str) -> tuple[Block, ...]:
    """Return the blocks of ``text`` in document order, each parent before its children."""
    lines = text.split("\n")
    offsets = accumulate((len(line) + 1 for line in lines), initial=0)
    line_starts = [min(offset, len(text)) for offset in offsets]
    line_ends = [start + len(line) for start, line in zip(line_starts, lines, strict=False)]

    def parse_fragment(fragment: str, line_offset: int) -> Iterator[Block]:
        tokens = _get_parser().parse(fragment)
        for index, token in enumerate(tokens):
            if not token.map:
                continue
            first_line = line_offset + token.map[0]
            last_line = max(line_offset + token.map[1] - 1, first_line)
            start_offset = line_starts[first_line]
            fence_name, _, argument = token.info.strip().partition(" ")
            is_fence = token.type in ("fence", "colon_fence")
            if is_fence and fence_name.startswith("{") and fence_name.endswith("}"):
                options, option_line_count, content = _split_directive_options_and_body(
                    token, argument
                )
                closing_line = min(first_line + token.content.count("\n"), last_line) + 1
                body_offset, end_offset = (
                    line_ends[first_line + option_line_count],
                    line_starts[closing_line],
                )
                yield Block(
                    fence_name[1:-1],
                    argument.strip(),
                    start_offset,
                    body_offset,
                    end_offset,
                    options,
                    True,
                )
                if fence_name[1:-1] in LISTING_DIRECTIVES:
                    yield Block("listing", "", body_offset, body_offset, end_offset)
                elif fence_name != "{glossary}":  # its indentation would parse as code blocks
                    yield from parse_fragment(content, first_line + 1 + option_line_count)
            elif token.type == "colon_fence":
                yield from parse_fragment(token.content, first_line + 1)
            elif kind := BLOCK_KINDS_BY_TOKEN_TYPE.get(token.type):
                content, content_prefix = token.content, "$$" if kind == "display" else ""
                if kind in ("heading", "paragraph"):
                    content = tokens[index + 1].content
                    content_prefix = content.partition("\n")[0].strip()
                body_offset = start_offset + max(lines[first_line].find(content_prefix), 0)
                argument = content if kind in ("heading", "target") else token.info
                yield Block(
                    kind,
                    argument,
                    start_offset,
                    body_offset,
                    line_ends[min(last_line, len(lines) - 1)],
                )

    return tuple(parse_fragment(text, 0))


def _split_directive_options_and_body(
    token: Token, argument: str
) -> tuple[dict[str, str], int, str]:
    """Return a directive's options, the number of lines that they occupy, and its body."""
    content = token.content.rstrip()
    if content.startswith(":::"):  # a nested fence, not an option
        return {}, 0, content
    # TestDirective accepts any option.
    parsed_directive = parse_directive_text(TestDirective, argument, content)
    lines = content.splitlines()
    option_line_count = len(lines) - len(parsed_directive.body)
    if option_line_count > 0 and not lines[option_line_count - 1].strip():
        option_line_count -= 1
    return (
        parsed_directive.options,
        option_line_count,
        "\n".join(content.split("\n")[option_line_count:]),
    )


@cache
def _get_parser() -> MarkdownIt:
    parser = create_md_parser(MdParserConfig(enable_extensions=set(MYST_EXTENSIONS)), RendererHTML)
    parser.core.ruler.enableOnly(["normalize", "block"])
    return parser
