"""Fault injection that shows that each claim can fail. Pass chapter names to test only those.

In each round, a seeded random subset of the package's functions returns perturbed values. A claim
counts as falsified when one of its checks is false; an exception does not count. A final round
perturbs the variables that the remaining claims read.
"""

import ast
import dataclasses
import inspect
import io
import multiprocessing
import pkgutil
import random
import signal
import sys
import warnings
from contextlib import redirect_stdout, suppress
from fractions import Fraction
from functools import wraps
from importlib import import_module
from numbers import Real
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import sympy
import torch._dynamo  # imported before forking, so that each round need not import it

import aebook.evidence
from aebook.evidence.record.schema import load_record
from aebook.site.parsing.chapter import read_chapter
from aebook.site.project import Project

TARGET_PACKAGES = [
    f"aebook.{name}"
    for name in ("theory", "data", "evaluation", "nets", "comparing", "experiments")
]
ROUND_COUNT = 12
STATEMENT_TIMEOUT = 40  # CPU seconds; a perturbed value can keep a search from terminating
# (factor, shift) pairs. An inequality fails only under a large change in one direction.
PERTURBATIONS = [
    (Fraction(11, 10), Fraction(1, 50)),
    (Fraction(3), Fraction(1, 4)),
    (Fraction(1, 10), Fraction(-1, 4)),
    (Fraction(-1), Fraction(1, 3)),
    (Fraction(30), Fraction(5)),
    (Fraction(0), Fraction(0)),
]


def import_submodules(*package_names):
    modules = []
    for package in map(import_module, package_names):
        for module_info in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            modules.append(import_module(module_info.name))
    return modules


def perturb_value(value, factor, shift):
    """Return a value with the type and shape of ``value``, and different numbers."""
    if isinstance(value, list | tuple):
        items = [perturb_value(item, factor, shift) for item in value]
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    if isinstance(value, dict):
        return {key: perturb_value(item, factor, shift) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return dataclasses.replace(value, **perturb_value(dict(vars(value)), factor, shift))
    dtype_kind = value.dtype.kind if isinstance(value, np.ndarray | np.generic) else ""
    if isinstance(value, Fraction | sympy.Expr) or dtype_kind == "O":
        return value * factor + shift
    is_float_tensor = isinstance(value, torch.Tensor) and value.is_floating_point()
    if isinstance(value, float) or dtype_kind == "f" or is_float_tensor:
        return value * float(factor) + float(shift)
    if dtype_kind == "b" or isinstance(value, bool):
        return value ^ True
    return value + 1 if dtype_kind == "i" or isinstance(value, Real) else value


def make_perturbing_wrapper(function, factor, shift):
    """Wrap ``function`` so that its direct callers in cells and experiments get wrong values."""

    @wraps(function)
    def call_with_perturbation(*arguments, **options):
        if function.__name__ == "train" and factor < 1:
            options["rate"] *= 1e-3  # simulates a trainer that barely learns
            return function(*arguments, **options)
        result = function(*arguments, **options)
        caller_file = sys._getframe(1).f_code.co_filename
        if caller_file == "cell" or Path(caller_file).parent.name == "experiments":
            return perturb_value(result, factor, shift)
        return result

    return call_with_perturbation


def mock_outputs_and_track_false_claims():
    """Mock plotting and publishing. Return a set that collects the names of false claims."""
    false_claims = set()

    def record_claim_if_false(name, *checks):
        if not all(check.holds for check in checks):
            false_claims.add(name)

    for module in [import_module("aebook.figures"), *import_submodules("aebook.figures")]:
        for name, _ in inspect.getmembers(module, inspect.isfunction):
            setattr(module, name, MagicMock())
    aebook.evidence.publish = MagicMock()
    aebook.evidence.claim = record_claim_if_false
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    warnings.simplefilter("ignore")
    return false_claims


def execute_statement_ignoring_errors(statement, namespace):
    signal.setitimer(signal.ITIMER_VIRTUAL, STATEMENT_TIMEOUT)
    with suppress(Exception, KeyboardInterrupt), redirect_stdout(io.StringIO()):
        exec(compile(ast.Module([statement], []), "cell", "exec"), namespace)


def find_claims_failed_by_function_faults(statements, seed):
    """Return the claims that are false when a random subset of functions is perturbed."""
    rng = random.Random(seed)
    perturbation_probability = 0.25 if seed % 2 else 0.5
    modules = [aebook.evidence, *import_submodules(*TARGET_PACKAGES)]
    classes = []
    for module in modules:
        for member in vars(module).values():
            if isinstance(member, type) and member.__module__ == module.__name__:
                classes.append(member)
    for module_or_class in [*modules, *classes]:
        for name, function in list(vars(module_or_class).items()):
            if not inspect.isfunction(function) or name.startswith("_"):
                continue
            is_in_package = function.__module__.startswith("aebook.")
            is_check = module_or_class is aebook.evidence and name != "formula"
            if is_in_package and not is_check and rng.random() < perturbation_probability:
                setattr(
                    module_or_class,
                    name,
                    make_perturbing_wrapper(function, *rng.choice(PERTURBATIONS)),
                )
    false_claims, namespace = mock_outputs_and_track_false_claims(), {}
    for statement in statements:
        execute_statement_ignoring_errors(statement, namespace)
    return false_claims


def find_claims_failed_by_variable_faults(statements, claims):
    """Return the claims that are false when one variable read by any of ``claims`` is perturbed."""
    false_claims, namespace = mock_outputs_and_track_false_claims(), {}
    for statement in statements:
        execute_statement_ignoring_errors(statement, namespace)
        nodes = list(ast.walk(statement))
        if not any(isinstance(node, ast.Constant) and node.value in claims for node in nodes):
            continue
        for name in {node.id for node in nodes if isinstance(node, ast.Name)} & namespace.keys():
            for factor, shift in PERTURBATIONS:
                with suppress(Exception):
                    perturbed_value = perturb_value(namespace[name], factor, shift)
                    execute_statement_ignoring_errors(
                        statement, namespace | {name: perturbed_value}
                    )
    return false_claims


def collect_set_from_forked_call(function, *arguments):
    """Return ``function(*arguments)`` from a forked process, or an empty set if it crashes."""
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    process = context.Process(target=lambda: queue.put(function(*arguments)))
    process.start()
    process.join()
    return set() if queue.empty() else queue.get()


def main():
    project = Project(Path(__file__).resolve().parents[1])
    page_records = load_record(project.record_path)["chapters"]
    import_submodules(*TARGET_PACKAGES, "aebook.figures")
    print("| Chapter | Claims | False on wrong functions | On wrong variables | Never false |")
    print("|---|--:|--:|--:|---|")
    for page in map(project.resolve_page_name, sys.argv[1:] or page_records):
        claim_names = set(page_records[page]["claims"])
        if not claim_names:
            continue
        statements = [*ast.parse(cell.text).body for cell in read_chapter(project, page).code_cells]
        unfalsified_claims = set(claim_names)
        for seed in range(ROUND_COUNT):
            if unfalsified_claims:
                unfalsified_claims -= collect_set_from_forked_call(
                    find_claims_failed_by_function_faults, statements, seed
                )
        never_false_claims = set(unfalsified_claims)
        if unfalsified_claims:
            never_false_claims -= collect_set_from_forked_call(
                find_claims_failed_by_variable_faults, statements, unfalsified_claims
            )
        count_columns = (
            f"{len(claim_names)} | {len(claim_names - unfalsified_claims)} | "
            f"{len(unfalsified_claims - never_false_claims)}"
        )
        print(f"| {page} | {count_columns} | {', '.join(sorted(never_false_claims))} |", flush=True)


if __name__ == "__main__":
    main()
