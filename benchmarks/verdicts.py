"""How often ``aebook.compare`` says "better", when it should and when it should not.

    python benchmarks/verdicts.py margin    cheap models under compare's splits and interval
    python benchmarks/verdicts.py fit       compare itself, on a few tables of each kind
    python benchmarks/verdicts.py time      the CPU time of compare

docs/benchmarks.md gives the results.
"""

import argparse
import time
from collections import Counter
from functools import partial

import numpy as np
from sklearn.datasets import load_digits, load_wine, make_s_curve

import aebook
from aebook.evaluation.cross_validation import make_cross_validation_plan
from aebook.evaluation.harness import evaluate
from aebook.theory import pca
from aebook.theory.gains import gain


def sample_equicorrelated_gaussian(rng, n):
    """Sample exchangeable columns, so that none is a better code than another."""
    return rng.normal(size=(n, 5)) + rng.normal(size=(n, 1))


def sample_near_duplicate_rows(rng, n):
    return sample_equicorrelated_gaussian(rng, n // 5).repeat(5, axis=0) + 0.01 * rng.normal(
        size=(n, 5)
    )


def sample_parabola(rng, n, curvature=0.25):
    t = rng.uniform(-2, 2, n)
    return (
        0.3 * rng.normal(size=(n, 5))
        + np.outer(t, np.eye(5)[0])
        + np.outer(curvature * t**2, np.eye(5)[1])
    )


def fit_quadratic_reconstructor(encode, x):
    """Fit a quadratic decoder to the codes of ``encode``. Return a reconstruction function."""
    polynomial_coefficients = np.linalg.lstsq(np.vander(encode(x), 3), x)[0]
    return lambda rows: np.vander(encode(rows), 3) @ polynomial_coefficients


def make_quadratic_fitter_for_column(j):
    return partial(fit_quadratic_reconstructor, lambda rows: rows[:, j])


def fit_one_component_pca(x):
    return pca.fit(x, 1)


def fit_pca_quadratic_reconstructor(x):
    pca_model = fit_one_component_pca(x)
    return fit_quadratic_reconstructor(lambda rows: pca_model.encode(rows)[:, 0], x)


#: A table, a baseline and a model. In the first three, symmetry makes the improvement zero.
CASES = {
    "no improvement: two columns as codes": (
        sample_equicorrelated_gaussian,
        make_quadratic_fitter_for_column(0),
        make_quadratic_fitter_for_column(1),
    ),
    "no improvement: PCA of two halves": (
        sample_equicorrelated_gaussian,
        lambda x: fit_one_component_pca(x[::2]),
        lambda x: fit_one_component_pca(x[1::2]),
    ),
    "no improvement: each row five times": (
        sample_near_duplicate_rows,
        make_quadratic_fitter_for_column(0),
        make_quadratic_fitter_for_column(1),
    ),
    "an improvement: slight curvature": (
        sample_parabola,
        fit_one_component_pca,
        fit_pca_quadratic_reconstructor,
    ),
}


def compute_is_better_by_method(x, fit_by_name):
    """Return whether each method says "better": one split, five pooled splits, and compare's."""

    def fit_and_compute_test_losses(plan):
        losses_by_split = [
            evaluate(fit_by_name, x[split_indices.training], x[split_indices.test]).rows
            for split_indices in plan.splits
        ]
        baseline_losses, model_losses = (
            np.hstack([split_losses[name] for split_losses in losses_by_split])
            for name in fit_by_name
        )
        return baseline_losses[0], model_losses

    plan, ungrouped_plan = (
        make_cross_validation_plan(x, 0),
        make_cross_validation_plan(x, 0, groups=range(len(x))),
    )
    plan_losses = fit_and_compute_test_losses(plan)
    baseline_losses, model_losses = (
        plan_losses
        if plan.groups.max() + 1 == len(x)
        else fit_and_compute_test_losses(ungrouped_plan)
    )
    first_fold_size = len(ungrouped_plan.splits[0].test)
    improvements = (
        gain(baseline_losses[:first_fold_size], model_losses[:, :first_fold_size]),
        gain(baseline_losses, model_losses),
        plan.compute_improvement(*plan_losses),
    )
    return [improvement.verdict == "better" for improvement in improvements]


def print_better_verdict_rates(run_count=1000):
    print("| Case | Rows | One split | Five, sampling variance only | `compare` |")
    print("|---|--:|--:|--:|--:|")
    for name, (sample_rows, fit_baseline, fit_model) in CASES.items():
        for n in (60, 200):
            rng, fit_by_name = (
                np.random.default_rng(0),
                {"baseline": fit_baseline, "model": fit_model},
            )
            better_verdict_rates = np.mean(
                [
                    compute_is_better_by_method(sample_rows(rng, n), fit_by_name)
                    for _ in range(run_count)
                ],
                axis=0,
            )
            print(
                f"| {name} | {n} | "
                + " | ".join(f"{rate:.1%}" for rate in better_verdict_rates)
                + " |"
            )


def print_compare_verdict_counts(run_count=4):
    sampler_by_name = {
        "Gaussian, 150 rows": lambda rng: sample_equicorrelated_gaussian(rng, 150),
        "30 Gaussian rows, each five times": lambda rng: sample_near_duplicate_rows(rng, 150),
        "a parabola, 150 rows": lambda rng: sample_parabola(rng, 150, curvature=0.5),
    }
    for name, sample_rows in sampler_by_name.items():
        verdict_counts = Counter()
        for seed in range(run_count):
            report = aebook.compare(sample_rows(np.random.default_rng(seed)), 1, progress=False)
            verdict = report.gain.verdict
            if report.twin and report.twin.structure:
                verdict += ", structure"
            verdict_counts[verdict] += 1
        print(name, dict(verdict_counts))


def print_compare_cpu_seconds():
    case_by_name = {
        "wine": (load_wine().data, 1, True),
        "digits": (load_digits().data, 8, False),
        "S-curve": (make_s_curve(20_000, random_state=0)[0], 2, False),
    }
    # torch imports several modules during its first step, which must not be timed.
    aebook.Autoencoder(steps=1, progress=False).fit(load_wine().data)
    for name, (x, code_size, standardise) in case_by_name.items():
        start_time = time.process_time()
        report = aebook.compare(x, code_size, standardise=standardise, progress=False)
        print(name, x.shape, f"{time.process_time() - start_time:.1f} s", report.gain.verdict)


if __name__ == "__main__":
    commands = {
        "margin": print_better_verdict_rates,
        "fit": print_compare_verdict_counts,
        "time": print_compare_cpu_seconds,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=commands)
    commands[parser.parse_args().part]()
