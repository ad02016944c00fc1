"""Recover the source text of a running call, in a notebook cell or a module."""

import ast
import linecache
from itertools import islice
from numbers import Rational, Real
from types import FrameType
from typing import Any


def get_call_source_and_thresholds(
    frame: FrameType, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[str, dict[str, str]]:
    """Return the source of the call that ``frame`` is making, and its named thresholds' values.

    A threshold such as ``2 * BOUND`` can change while the source of the call stays the same.
    """
    # inspect.getframeinfo would first search every loaded module for the cell's file.
    source_position = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    first_line, last_line, start_byte, end_byte = source_position
    source_lines = linecache.getlines(frame.f_code.co_filename)[(first_line or 1) - 1 : last_line]
    if not source_lines or end_byte is None:
        return "", {}  # an interactive prompt has no source file
    source_bytes = "".join(source_lines[:-1]).encode() + source_lines[-1].encode()[:end_byte]
    source = f"({source_bytes[start_byte:].decode(errors='replace')})"
    try:
        call = ast.parse(source, mode="eval").body
    except SyntaxError:
        return "", {}  # the file was edited after its import
    if not isinstance(call, ast.Call):
        return "", {}

    def get_single_line_source(node: ast.AST) -> str:
        return " ".join((ast.get_source_segment(source, node) or "").split())

    keyword_nodes = [keyword for keyword in call.keywords if keyword.arg != "what"]
    argument_nodes_and_values = [
        (keyword.value, kwargs.get(keyword.arg or "")) for keyword in keyword_nodes
    ]
    if not any(isinstance(node, ast.Starred) for node in call.args):
        argument_nodes_and_values += zip(call.args, args, strict=False)
    thresholds_by_expression = {}
    for node, value in argument_nodes_and_values:
        operand_names = _get_operand_names(node)
        if (
            isinstance(value, Real)
            and operand_names
            and all(len(name) > 1 and name.isupper() for name in operand_names)
        ):
            is_exact = isinstance(value, Rational)
            thresholds_by_expression[get_single_line_source(node)] = (
                str(value) if is_exact else f"{float(value):.6g}"
            )
    argument_text = ", ".join(map(get_single_line_source, [*call.args, *keyword_nodes]))
    return f"{get_single_line_source(call.func)}({argument_text})", thresholds_by_expression


def _get_operand_names(node: ast.AST) -> list[str]:
    """Return the names in an arithmetic expression, with "" for any other computed operand."""
    match node:
        case ast.BinOp(left=left, right=right):
            return _get_operand_names(left) + _get_operand_names(right)
        case ast.UnaryOp(operand=operand):
            return _get_operand_names(operand)
        case ast.Constant():
            return []
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return [name]
    return [""]
