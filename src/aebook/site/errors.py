"""Build errors, and validation problems with their source locations."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class ValidationProblem:
    """A validation error at one line of a source file."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class BookError(Exception):
    """A build failure, which the CLI prints without a traceback."""


def format_count_with_noun(count: int, noun: str) -> str:
    """Return ``count`` followed by ``noun``, as in "1 claim" or "2 claims"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def raise_if_any_problems(
    problems: Iterable[ValidationProblem], footer: Iterable[str] = ()
) -> None:
    """If there are ``problems``, raise a ``BookError`` that lists them and the ``footer`` lines."""
    if unique_problems := sorted(set(problems)):
        header = f"the build found {format_count_with_noun(len(unique_problems), 'problem')}:"
        raise BookError("\n".join([header, *map(str, unique_problems), *footer]))
