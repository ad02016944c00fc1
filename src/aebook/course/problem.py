"""A problem template: how its numbers are sampled, and how its texts are filled with them."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aebook.theory.arrays import exact

Values = dict[str, Any]
Sample = tuple[Values, Values]  # the given values, and the answers
Sampler = Callable[[np.random.Generator], Sample]

_SPACE_IN_FORMULA_PATTERN = re.compile(r" (?=[=+−>] )|(?<= [=+−>]) |(?<=\b[sca],) ")


@dataclass(frozen=True)
class Problem:
    """One student's instance of a template. ``question`` and ``solution`` are plain text."""

    template: ProblemTemplate
    given: Values
    answers: Values

    @cached_property
    def question(self) -> str:
        return _fill_placeholders(
            self.template.question, self.given
        )  # so it cannot reveal an answer

    @cached_property
    def solution(self) -> str:
        return _fill_placeholders(self.template.solution, self.given | self.answers)


@dataclass(frozen=True)
class ProblemTemplate:
    """A question and its worked solution, with ``{placeholders}`` for what ``sample`` returns."""

    title: str
    chapter: int
    question: str
    solution: str
    sample: Sampler
    seed_key: str  # hashed into the seed, so changing it changes every student's numbers

    def generate_problem(self, seed: int, student: int) -> Problem:
        """Return the problem for ``student``, whatever the class size and the chapters chosen."""
        rng = np.random.default_rng([seed, student, zlib.crc32(self.seed_key.encode())])
        return Problem(self, *self.sample(rng))


def sample_fractions_from_choices(
    rng: np.random.Generator, choices: str, count: int | None = None
) -> Any:
    """Sample one of the space-separated fractions ``choices``, or ``count`` without replacement."""
    return exact(rng.choice(choices.split(), count, replace=False).tolist())


def sample_integers_as_fractions(rng: np.random.Generator, low: int, high: int, *shape: int) -> Any:
    """Sample integers from ``low`` to ``high`` inclusive, as fractions."""
    return exact(rng.integers(low, high + 1, shape).tolist())


def _fill_placeholders(text: str, values: Values) -> str:
    text_by_placeholder = {
        placeholder: _format_scalar_or_array(value) for placeholder, value in values.items()
    }
    text = " ".join(text.split()).format_map(text_by_placeholder)
    return _SPACE_IN_FORMULA_PATTERN.sub("\N{NO-BREAK SPACE}", text)


def _format_scalar_or_array(value: Any) -> str:
    if np.ndim(value) == 0:
        return value if isinstance(value, str) else str(value).replace("-", "−")
    formatted_entries = [_format_scalar_or_array(entry) for entry in value]
    if np.ndim(value) > 1:
        return f"{', '.join(formatted_entries[:-1])} and {formatted_entries[-1]}"
    return f"({', '.join(formatted_entries)})".replace(" ", "\N{NO-BREAK SPACE}")
