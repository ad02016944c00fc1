r"""Parse TeX into a tree of tuples, as it prints: spacing and bare braces have no meaning.

A product stays a flat sequence of factors, including operators such as ``\sum`` and ``\log``,
because only the values of the symbols can distinguish ``f(x + y)`` from ``a(x + y)``.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

Node = tuple[Any, ...]  # the node's kind, then its children


class EquationError(Exception):
    """A formula cannot be parsed or evaluated."""


GRAMMAR = r"""
start: clause ("\\also" clause)*
clause: list ("\\for" list)?
?inside: list | list "\\mid" list -> mid | list "\\|" list -> against
list: chain ("," chain)*
?chain: sum (RELATION sum)*
?sum: (product | "+" product | minus) ("+" product | minus)*
minus: "-" product
?product: factor (times? factor)*
times: TIMES
?factor: atom | factor "_" argument -> sub | factor "^" argument -> sup | factor "'" -> prime
?argument: "{" list "}"
?atom: NUMBER -> number
    | NAME -> name
    | ACCENT argument -> accent
    | "(" inside ")" -> round
    | "[" inside "]" -> square
    | "\\{" list "\\}" -> set
    | "\\langle" list "\\rangle" -> inner
    | "\\lVert" sum "\\rVert" -> norm
    | "\\lvert" sum "\\rvert" -> abs
    | "\\lfloor" sum "\\rfloor" -> floor
    | "\\lceil" sum "\\rceil" -> ceil
    | "\\frac" argument argument -> fraction
    | "\\binom" argument argument -> binomial
    | "\\sqrt" argument -> root
    | "\\matrix" row ("\\\\" row)* "\\end" -> matrix
    | "\\cases" row ("\\\\" row)* "\\end" -> cases
row: chain ("&" chain)*
RELATION: /[=<>]|\\(le|ge|ne|approx|in|notin|sim|leftarrow)\b/
TIMES: /\/|\\(cdot|odot)\b/
ACCENT: /\\(hat|bar|tilde|dot)\b/
NUMBER: /\d+(\.\d+)?(e-?\d+)?/
NAME: /@\w+/
%ignore " "
"""
TOKEN_PATTERN = re.compile(
    r"\\(?:begin|end)\{\w+\}|\\(?:text|textrm|mathrm|mathsf|operatorname\*?)\s*\{[^{}]*\}"
    r"|\\math(?:bb|cal)\s*(?:\{\w\}|\w)|\\arg\s*\\m(?:in|ax)|\\[a-zA-Z]+|\\.|\S",
    re.S,
)
LAYOUT_PATTERN = re.compile(
    r"\\(?:[,;:!\s]|left|right|middle|[bB]igg?[lrm]?|displaystyle|textstyle|(?:no)?limits"
    r"|mathbf|boldsymbol|(?:begin|end)\{(?:aligned|gathered|split)\})|~"
)
SYMBOL_COMMANDS = set(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi
    pi rho sigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi
    Omega ell infty top perp dots partial nabla sum prod int min max log ln exp sin cos tan sinh
    cosh tanh arcsin arccos arctan det Pr""".split()  # noqa: SIM905
)
SYNONYMS = {
    **dict.fromkeys([r"\tfrac", r"\dfrac"], r"\frac"),
    **dict.fromkeys([r"\cdots", r"\ldots"], "@dots"),
    **dict.fromkeys([r"\ast", r"\star", "*"], "@star"),
    **dict.fromkeys([r"\begin{bmatrix}", r"\begin{pmatrix}"], r"\matrix"),
    **dict.fromkeys([r"\end{bmatrix}", r"\end{pmatrix}", r"\end{cases}"], r"\end"),
    **{r"\begin{cases}": r"\cases", r"\times": r"\cdot", r"\Vert": r"\|", r"\vert": "|", ";": ","},
    **{r"\leq": r"\le", r"\geq": r"\ge", r"\neq": r"\ne", r"\gets": r"\leftarrow"},
    **{r"\widehat": r"\hat", r"\widetilde": r"\tilde", r"\overline": r"\bar", r"\qquad": r"\quad"},
    **{r"\mathbbE": "@Expectation", r"\mathcalN": "@Normal", r"\mathbb1": "@Indicator"},
    **{r"\arg\min": "@argmin", r"\arg\max": "@argmax", r"\%": "%"},
}
CONNECTIVES = {
    **dict.fromkeys(["and", "so", "where", "with", "hence", "then"], r"\also"),
    **dict.fromkeys(["for", "if", "when", "forall", "forevery", "foreach"], r"\for"),
}
ARGUMENT_COUNTS = {"^": 1, "_": 1, r"\frac": 2, r"\binom": 2, r"\sqrt": 1}
ARGUMENT_COUNTS |= dict.fromkeys([r"\hat", r"\bar", r"\tilde", r"\dot"], 1)
OPENERS = {"(", "[", "{", r"\{", r"\matrix", r"\cases", r"\lVert", r"\lvert", r"\langle"}
OPENERS |= {r"\lfloor", r"\lceil"}
CLOSERS = {")", "]", "}", r"\}", r"\end", r"\rVert", r"\rvert", r"\rangle", r"\rfloor", r"\rceil"}
INFIX_PATTERN = re.compile(r"[-+=<>/,]|\\(le|ge|ne|approx|in|notin|leftarrow|cdot|odot|also|for)")


@cache
def parse_tex(tex: str) -> Node:
    r"""Return the clauses of the formula ``tex``. Raise ``EquationError`` on unknown notation.

    >>> parse_tex(r"a &= 2 .")[1][1]
    ('list', ('chain', ('name', 'a'), '=', ('number', '2')))
    """
    from lark import UnexpectedCharacters, UnexpectedToken

    tex = re.sub(r"(?<=\d)\{,\}(?=\d{3})", "", tex)  # thousands separators
    normalized_tex = " ".join(
        _keep_only_argument_braces(map(_canonicalize_tex_token, TOKEN_PATTERN.findall(tex)))
    )
    # Join the digits, the power of ten and the per cent sign of a number into one token.
    normalized_tex = re.sub(r"(?<=\d) (?=\d|\. \d)|(?<=\d \.) (?=\d)", "", normalized_tex)
    normalized_tex = re.sub(r"(\.\d+) \\cdot 10 \^ \{ (-?) ?(\d+) \}", r"\1e\2\3", normalized_tex)
    normalized_tex = re.sub(r"(?<=\d)\s+%", "e-2", normalized_tex)
    normalized_tex = " ".join(
        _replace_layout_with_clause_breaks(_label_vertical_bar_tokens(normalized_tex.split()))
    )
    try:
        tree: Node = _build_parser().parse(normalized_tex)
    except UnexpectedCharacters as error:
        token = normalized_tex[error.pos_in_stream :].split()[0]
        raise EquationError(f"'{token}' is notation that cannot be evaluated") from None
    except UnexpectedToken as error:
        error_offset = error.token.start_pos or 0
        error_excerpt = normalized_tex[max(error_offset - 20, 0) : error_offset + 20].replace(
            "@", ""
        )
        raise EquationError(f"cannot read the formula near '{error_excerpt}'") from None
    return tree


def _canonicalize_tex_token(token: str) -> str:
    """Return the canonical spelling of ``token``: "" for spacing, and prefixed by @ for a name."""
    if LAYOUT_PATTERN.fullmatch(token):
        return ""
    if match := re.fullmatch(r"\\(?:text|mathrm|mathsf|operatorname)\S*?\s*\{(.*)\}", token, re.S):
        word = re.sub(r"\\[,; ]|[\s,-]", "", match[1])
        return CONNECTIVES.get(word, f"@{word}")
    if token.startswith((r"\math", r"\arg")):
        token = re.sub(r"[\s{}]", "", token)
    if token in SYNONYMS:
        return SYNONYMS[token]
    if token.isalpha() or (token[0] == "\\" and token[1:] in SYMBOL_COMMANDS) or "mathcal" in token:
        return "@" + re.sub(r"\\(mathcal)?", "", token)
    return token


def _keep_only_argument_braces(tokens: Iterator[str], max_items: float = float("inf")) -> list[str]:
    """Consume one group, putting braces round every command argument and removing all others."""
    normalized_tokens: list[str] = []
    while max_items and (token := next(tokens, "}")) != "}":
        if token:
            max_items -= 1
        normalized_tokens += _keep_only_argument_braces(tokens) if token == "{" else [token]
        for _ in range(ARGUMENT_COUNTS.get(token, 0)):
            argument_tokens = _keep_only_argument_braces(tokens, max_items=1)
            normalized_tokens += [
                "{",
                *(["@plus"] if argument_tokens == ["+"] else argument_tokens),
                "}",
            ]
    return normalized_tokens


def _label_vertical_bar_tokens(tokens: list[str]) -> list[str]:
    """Label vertical bars as opening or closing. An unmatched bar is a separator, as in p(x|z)."""
    open_bracket_indices: list[int] = []
    for index, token in enumerate(tokens):
        if token in ("|", r"\|"):
            is_open = open_bracket_indices and tokens[open_bracket_indices[-1]] == token
            if is_open and not INFIX_PATTERN.fullmatch(tokens[index - 1]):
                bar_command = "vert" if token == "|" else "Vert"
                tokens[open_bracket_indices.pop()], tokens[index] = (
                    rf"\l{bar_command}",
                    rf"\r{bar_command}",
                )
            else:
                open_bracket_indices.append(index)
        elif token in OPENERS:
            open_bracket_indices.append(index)
        elif token in CLOSERS:
            while open_bracket_indices and tokens[open_bracket_indices.pop()] not in OPENERS:
                pass
    return [r"\mid" if token == "|" else token for token in tokens]


def _replace_layout_with_clause_breaks(tokens: list[str]) -> list[str]:
    """Drop punctuation, and line breaks within a relation. Any other break starts a clause."""
    kept_tokens: list[str] = []
    open_brackets: list[str] = []
    pending_break = ""
    for token in tokens:
        is_in_table = open_brackets[-1:] in ([r"\matrix"], [r"\cases"])
        if token == r"\quad" or (token in ("&", r"\\", ".") and not is_in_table):
            pending_break = "" if open_brackets else pending_break + token
            continue
        if is_in_table and token in (",", ".", r"\for"):
            continue
        if token in (r"\also", r"\for") and kept_tokens[-1:] == [","]:
            kept_tokens.pop()
        is_continuation = INFIX_PATTERN.fullmatch(token) and (pending_break, token) != (
            r"\quad",
            "-",
        )
        if (
            pending_break
            and kept_tokens
            and not INFIX_PATTERN.fullmatch(kept_tokens[-1])
            and not is_continuation
        ):
            kept_tokens.append(r"\also")
        pending_break = ""
        kept_tokens.append(token)
        if token in OPENERS:
            open_brackets.append(token)
        elif token in CLOSERS and open_brackets:
            open_brackets.pop()
    return kept_tokens[:-1] if kept_tokens[-1:] == [","] else kept_tokens


@cache
def _build_parser() -> Any:
    from lark import Lark, Token, Transformer

    class TupleTransformer(Transformer[Token, Node]):
        def __default__(self, kind: Any, children: Any, meta: Any) -> Any:
            if kind.startswith("_"):  # lark's internal rules for repetition
                return super().__default__(kind, children, meta)
            children = [
                str(child).lstrip("@\\") if isinstance(child, Token) else child
                for child in children
            ]
            return _make_canonical_node(str(kind), children)

    return Lark(GRAMMAR, parser="lalr", lexer="basic", transformer=TupleTransformer())


def _make_canonical_node(kind: str, children: list[Any]) -> Node:
    if kind in ("sub", "sup", "accent", "fraction", "binomial", "root"):
        children = [unwrap_single_item_list(child) for child in children]
    match (kind, *children):
        case ("accent", "dot", base):
            return ("prime", base)
        case ("accent", accent, ("name", name)):
            return ("name", f"{name}_{accent}")
        case ("accent", accent, _):
            raise EquationError(rf"put \{accent} over a single letter")
        case ("sub", ("sup" | "prime" as outer_kind, base, *exponent), index):  # x^2_i is x_i^2
            return (outer_kind, ("sub", base, index), *exponent)
        case ("sup", ("name", _) as base, ("round", index)):  # x^{(i)} is x_i
            return ("sub", base, unwrap_single_item_list(index))
    return (kind, *children)


def unwrap_single_item_list(node: Node) -> Node:
    """Return the item of a one-item list, and any other ``node`` unchanged."""
    return node[1] if node[0] == "list" and len(node) == 2 else node


def get_children_or_self(node: Node, kind: str = "list") -> tuple[Node, ...]:
    """Return the children of ``node`` if it is of this ``kind``, and otherwise ``(node,)``."""
    return node[1:] if node[0] == kind else (node,)


def strip_scripts(factor: Node) -> Node:
    """Return ``factor`` without its subscripts, superscripts and primes."""
    return strip_scripts(factor[1]) if factor[0] in ("sub", "sup", "prime") else factor


def get_subscript_or_superscript(factor: Node, kind: str) -> Node | None:
    """Return the "sub" or "sup" script of ``factor``, if it has one."""
    if factor[0] not in ("sub", "sup"):
        return None
    return factor[2] if factor[0] == kind else get_subscript_or_superscript(factor[1], kind)


def split_subscript(script: Node) -> tuple[Node, ...]:
    """Return the indices in ``_{i,j}`` or ``_{ij}``."""
    is_letters = script[0] == "product" and all(child[0] == "name" for child in script[1:])
    return script[1:] if is_letters else get_children_or_self(script)


def walk_tree(node: Node) -> Iterator[Node]:
    """Yield ``node`` and its descendants in preorder."""
    yield node
    for child in node[1:]:
        if isinstance(child, tuple):
            yield from walk_tree(child)


def get_symbol_name(node: Node) -> str:
    r"""Return the name under which a cell gives the symbol ``node``, or "" if it is no symbol.

    >>> symbols = parse_tex(r"\hat x, U_m, W_\ast, \dot s, p(x \mid z)")[1][1][1:]
    >>> [get_symbol_name(symbol) for symbol in symbols]
    ['x_hat', 'U_m', 'W_star', 's_prime', 'p(x|z)']
    """
    match node:
        case ("name" | "number", text):
            return str(text)
        case ("prime", base):
            children, name_template = [base], "{}_prime"
        case ("sup", base, ("minus", ("number", "1"))):
            children, name_template = [base], "{}_inverse"
        case ("sub", base, script) | ("sup", base, ("name", "star") as script):
            children, name_template = [base, script], "{}_{}"
        case ("product", base, ("round", arguments)):
            children, name_template = [base, arguments], "{}({})"
        case ("product" | "list" | "mid" as kind, *children):
            name_template = {"product": "", "list": ",", "mid": "|"}[kind].join(
                ["{}"] * len(children)
            )
        case _:
            return ""
    child_names = [get_symbol_name(child) for child in children]
    return name_template.format(*child_names) if all(child_names) else ""
