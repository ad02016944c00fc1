"""Converts a chapter's MyST to the plain Markdown that Jupyter renders."""

import re
import textwrap
from base64 import b64encode
from dataclasses import dataclass
from html import escape

from docutils.nodes import make_id

from aebook.site.parsing import prose
from aebook.site.parsing.blocks import Block
from aebook.site.parsing.listings import get_source_code
from aebook.site.validation.page import Page

DEFINITION_TERM_PATTERN = re.compile(r"^(\S.*)\n+: +", re.M)
#: On a line of its own, this marks the end of a notebook cell.
CELL_BREAK = "\f"
ADMONITION_KINDS = {"note", "tip", "hint", "important", "warning", "caution", "attention"}


@dataclass(frozen=True)
class MarkdownConverter:
    page: Page
    block_numbers: dict[str, str]  # by anchor
    references: dict[str, str]  # the Markdown for each role, keyed by :name:`content`
    label_formats: dict[str, str]  # such as "Fig. %s", by kind

    def convert(self, text: str) -> str:
        markdown_parts, offset = [], 0
        for block in prose.find_directives(text):
            if block.start < offset:
                continue  # a nested directive is converted with its parent's body
            markdown_parts.append(self._convert_prose(text[offset : block.start]))
            list_marker = re.split("[:`~]", text[block.start : block.body])[0]
            body = textwrap.dedent(text[block.body : block.end]).strip()
            converted_block = textwrap.indent(
                self._convert_directive(block, body), " " * len(list_marker)
            )
            markdown_parts.append(list_marker + converted_block[len(list_marker) :])
            offset = block.end + len(text[block.end :].partition("\n")[0])
        markdown_parts.append(self._convert_prose(text[offset:]))
        return "\n\n".join(part.strip("\n") for part in markdown_parts if part.strip())

    def _convert_prose(self, text: str) -> str:
        hidden_blocks = prose.find_non_directive_blocks(text, "target", "comment")
        deletions = [(block.start, block.end + 1, "") for block in hidden_blocks]
        text = _format_definition_terms_in_bold(prose.replace_spans(text, deletions))
        return prose.replace_inline_markup_tokens(self._convert_token, text)

    def _convert_token(self, token: re.Match[str]) -> str:
        # Jupyter extracts formulas before it parses Markdown, so a formula must be on one line
        # or it would keep the ">" of a block quote.
        if token["display"]:
            equation_number = self.block_numbers.get(make_id(f"equation-{token['label']}"))
            tex_tag = rf" \tag{{{equation_number}}}" if token["label"] else ""
            return f"$${' '.join(token['display'].split())}{tex_tag}$$"
        if token["inline"]:
            return f"${' '.join(token['inline'].split())}$"
        if token["role"] == "claim":
            return "\N{NO-BREAK SPACE}✓"
        if token["role"]:
            content = " ".join(token["content"].split())
            return self.references.get(f":{token['role']}:`{content}`", content)
        return "" if token["comment"] else token[0]

    def _convert_directive(self, block: Block, content: str) -> str:
        if block.kind == "source":
            return f"From `{block.argument}`:\n\n```python\n{get_source_code(block.argument)}\n```"
        if block.kind in ("code", "code-block"):
            return f"```{block.argument}\n{content}\n```"
        kind, body = block.kind.removeprefix("prf:"), self.convert(content).strip()
        title = self._convert_prose(block.argument)
        anchor = block.options.get("label") or block.options.get("name") or ""
        block_number = self.block_numbers.get(anchor)
        if kind == "plot":
            label = self.label_formats["figure"] % self.block_numbers[block.argument]
            # Jupyter would treat text between two dollar signs as a formula.
            alt_text = escape(re.sub(r"[\\$]", "", block.options["alt"]))
            image_html = f'<img id="{block.argument}" alt="{alt_text}" src="\a{block.argument}">'
            return f"{CELL_BREAK}\n{image_html}\n\n**{label}.** {body}\n{CELL_BREAK}"
        if kind == "table":
            label = f"**{self.label_formats['table'] % block_number}.** " if block_number else ""
            return f"{label}{title}\n\n{body}"
        if kind == "solution" or "dropdown" in block.options.get("class", ""):
            summary = title if kind == "admonition" else kind.title()
            return f"<details>\n<summary>{summary}</summary>\n\n{body}\n\n</details>"
        if kind == "proof":
            return f"*Proof.* {body} ∎"
        if kind == "exercise" or block.kind.startswith("prf:"):
            heading = " ".join(filter(None, [kind.title(), block_number, title and f"({title})"]))
            return _format_block_quote(f"**{heading}**\n\n{body}")
        if kind == "admonition" or kind in ADMONITION_KINDS:
            return _format_block_quote(f"**{title or kind.title()}**\n\n{body}")
        return body or "*The site has more here.*"

    def embed_figures(self, text: str) -> str:
        """Replace each image placeholder with a data URL: JupyterLab shows no SVG attachment.

        Call this last, because a data URL is slow to parse.
        """

        def make_data_url(match: re.Match[str]) -> str:
            svg = self.page.figures[match[1]]["light"]
            return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"

        return re.sub(r'(?<= src=")\a([^"]+)', make_data_url, text)


def _format_block_quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.replace(CELL_BREAK, "").split("\n"))


def _format_definition_terms_in_bold(text: str) -> str:
    """Write each term of a definition list in bold, except inside code listings."""
    masked_text = prose.mask_listings_and_comments(text)

    def format_term_in_bold(match: re.Match[str]) -> str:
        return f"**{match[1]}**: " if masked_text.startswith(match[0], match.start()) else match[0]

    return DEFINITION_TERM_PATTERN.sub(format_term_in_bold, text)
