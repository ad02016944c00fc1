"""Published values, claims and their record. Depends on neither Sphinx nor the models."""

from aebook.evidence.cells import claim, publish
from aebook.evidence.checks import agrees, at_most, close, equal, identical, less, less_on_average
from aebook.evidence.equations.distributions import jointly, normal, one_of, uniform
from aebook.evidence.equations.instances import given
from aebook.evidence.values import PlusMinus, formula

__all__ = [
    "PlusMinus",
    "agrees",
    "at_most",
    "claim",
    "close",
    "equal",
    "formula",
    "given",
    "identical",
    "jointly",
    "less",
    "less_on_average",
    "normal",
    "one_of",
    "publish",
    "uniform",
]
