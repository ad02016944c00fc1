"""Mutate the mathematics and the trainer, and count the mutants that the tests kill.

Run ``make mutants``. It works on a copy, in ``mutants/``. docs/benchmarks.md gives the method.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK_DIRECTORY = ROOT / "mutants"
EQUIVALENT_MUTANTS_FILE = ROOT / "benchmarks" / "equivalent-mutants.toml"
MIN_KILL_RATE = 0.95
KINDS = ("behaviour", "message", "equivalent")

# One failing example is enough. Shrinking it would take most of the run.
HYPOTHESIS_PROFILE = """
settings.register_profile("mutants", settings.default, phases=["explicit", "generate"])
settings.load_profile("mutants")
"""


class DecoratorUnwrapper(ast.NodeTransformer):
    """mutmut skips a decorated function, so move its body to a plain one that it calls."""

    def visit_FunctionDef(self, node):
        # A cache would answer for every mutant with what the original gave.
        node.decorator_list = [
            decorator_node
            for decorator_node in node.decorator_list
            if ast.unparse(decorator_node) != "cache"
        ]
        decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
        if decorators in ([], ["classmethod"], ["staticmethod"]):
            return node
        name, body_function_name = node.name, f"{node.name}_body"
        if node.col_offset:
            wrapper_source = f"def {name}(self, *a, **k): return self.{body_function_name}(*a, **k)"
        else:
            wrapper_source = f"def {name}(*a, **k): return {body_function_name}(*a, **k)"
        [wrapper] = ast.parse(wrapper_source).body
        wrapper.decorator_list, node.decorator_list, node.name = (
            node.decorator_list,
            [],
            body_function_name,
        )
        return [node, wrapper]


class ErrorMessageRemover(ast.NodeTransformer):
    """Remove the message from each ``raise``, and keep the type of the error."""

    def visit_Raise(self, node):
        return ast.Raise(getattr(node.exc, "func", node.exc), node.cause)


def copy_project_and_unwrap_decorators():
    """Copy the sources and tests to ``WORK_DIRECTORY``, and unwrap decorated functions."""
    shutil.rmtree(WORK_DIRECTORY, ignore_errors=True)
    for directory in ("src", "tests"):
        shutil.copytree(
            ROOT / directory,
            WORK_DIRECTORY / directory,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
    shutil.copy(ROOT / "pyproject.toml", WORK_DIRECTORY)
    with (WORK_DIRECTORY / "tests" / "conftest.py").open("a", encoding="utf-8") as conftest:
        conftest.write(HYPOTHESIS_PROFILE)
    settings = tomllib.loads((WORK_DIRECTORY / "pyproject.toml").read_text(encoding="utf-8"))
    for pattern in settings["tool"]["mutmut"]["only_mutate"]:
        for path in WORK_DIRECTORY.glob(pattern):
            tree = DecoratorUnwrapper().visit(ast.parse(path.read_bytes()))
            path.write_text(ast.unparse(tree) + "\n", encoding="utf-8")


def iter_mutant_results():
    """Yield each mutant's function, changed line, whether only a message changed, and exit code."""
    package_directory = WORK_DIRECTORY / "mutants" / "src" / "aebook"
    for metadata_path in sorted(package_directory.rglob("*.py.meta")):
        tree = ast.parse(metadata_path.with_suffix("").read_bytes())
        function_by_name = {
            node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)
        }
        for mutant_id, exit_code in json.loads(metadata_path.read_bytes())[
            "exit_code_by_key"
        ].items():
            module, _, name = mutant_id.removeprefix("aebook.").rpartition(".")
            original_name = name.rpartition("__mutmut_")[0]
            original_source, mutated_source = (
                ast.unparse(function_by_name[variant_name]).replace(variant_name, "f")
                for variant_name in (f"{original_name}__mutmut_orig", name)
            )
            changed_lines = [
                mutated_line
                for original_line, mutated_line in zip(
                    original_source.split("\n"), mutated_source.split("\n"), strict=True
                )
                if original_line != mutated_line
            ]
            trees_without_messages = {
                ast.dump(ErrorMessageRemover().visit(ast.parse(text)))
                for text in (original_source, mutated_source)
            }
            function_path = f"{module}.{original_name[2:].replace('ǁ', '.')}"
            yield (
                function_path,
                "".join(changed_lines).strip(),
                len(trees_without_messages) == 1,
                exit_code,
            )


def print_report_and_check_kill_rate():
    """Print the unexplained survivors and the table. Return whether the kill rate is met."""
    equivalents_by_reason = tomllib.loads(EQUIVALENT_MUTANTS_FILE.read_text(encoding="utf-8"))
    listed_equivalents = {
        mutant_description
        for entries in equivalents_by_reason.values()
        for mutant_description in entries
    }
    mutant_count_by_kind, killed_count_by_kind, matched_equivalents = Counter(), Counter(), set()
    for function_path, changed_line, is_message_only, exit_code in iter_mutant_results():
        mutant_description = f"{function_path}: {changed_line}"
        kind = "message" if is_message_only else "behaviour"
        if exit_code == 0 and mutant_description in listed_equivalents:
            kind = "equivalent"
            matched_equivalents.add(mutant_description)
        elif exit_code != 1:  # pytest's code for a failed test: a crash or a timeout earns nothing
            print(
                f"{'survived' if exit_code == 0 else f'exit code {exit_code}'} ({kind}) "
                f"{mutant_description}"
            )
        for row_label in (kind, "all"):
            mutant_count_by_kind[row_label] += 1
            killed_count_by_kind[row_label] += exit_code == 1
    for mutant_description in sorted(listed_equivalents - matched_equivalents):
        print(f"listed as equivalent, but killed or missing: {mutant_description}")
    print("\n| Kind | Mutants | Killed | Rate |\n|---|--:|--:|--:|")
    for row_label in (*KINDS, "all"):
        mutant_count, killed_count = (
            mutant_count_by_kind[row_label],
            killed_count_by_kind[row_label],
        )
        kill_rate = killed_count / (mutant_count or 1)
        print(f"| {row_label} | {mutant_count} | {killed_count} | {kill_rate:.1%} |")
    return (
        killed_count_by_kind["behaviour"] >= MIN_KILL_RATE * mutant_count_by_kind["behaviour"] > 0
    )


if __name__ == "__main__":
    copy_project_and_unwrap_decorators()
    subprocess.run(
        [Path(sysconfig.get_path("scripts"), "mutmut"), "run", *sys.argv[1:]],
        cwd=WORK_DIRECTORY,
        env=os.environ | {"OMP_NUM_THREADS": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        check=True,
    )
    sys.exit(
        0
        if print_report_and_check_kill_rate()
        else f"under {MIN_KILL_RATE:.0%} of the behaviour mutants were killed"
    )
