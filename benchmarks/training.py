"""Measure the default fit against its baselines, and print Markdown tables.

Run ``python benchmarks/training.py [TABLE ...]``. docs/benchmarks.md gives the method.
"""

import argparse
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pictures
import tables
import torch
from plain import fit_plain_network
from threadpoolctl import threadpool_limits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from aebook import Autoencoder
from aebook.data import points, real
from aebook.data.fashion import recipe
from aebook.nets.models import MLP
from aebook.nets.training import train
from aebook.theory import losses, pca

SEEDS = range(3)
MIN_ERROR_RATIO = 0.05  #: a floor, so that one data set cannot dominate the geometric mean
MAX_EPOCH_FACTOR = 3  #: on the tutorial's epochs, while it tries to match the fit's error


def train_tutorial_yielding_reconstructors(x, m, seed):
    """Train a typical tutorial autoencoder, and yield its reconstruction function each epoch."""
    torch.manual_seed(seed)
    d = x.shape[1]
    encoder = nn.Sequential(nn.Linear(d, 256), nn.ReLU(), nn.Linear(256, m))
    decoder = nn.Sequential(nn.Linear(m, 256), nn.ReLU(), nn.Linear(256, d), nn.Sigmoid())
    model = nn.Sequential(encoder, decoder)
    optimiser = torch.optim.Adam(model.parameters())
    loader = DataLoader(TensorDataset(torch.tensor(x).float()), batch_size=64, shuffle=True)
    while True:
        for (batch,) in loader:
            loss = nn.functional.mse_loss(model(batch), batch)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        yield lambda rows: model(torch.tensor(rows).float()).detach().numpy()


def measure_tutorial_time_and_mse_by_epoch(x, m, epochs, target):
    """Return cumulative seconds and test MSE by epoch. Exceed ``epochs`` to reach ``target``."""
    epoch_iterator, seconds_by_epoch, mse_by_epoch = (
        train_tutorial_yielding_reconstructors(x.training, m, 0),
        [],
        [],
    )
    while len(mse_by_epoch) < epochs or (
        min(mse_by_epoch) > target and len(mse_by_epoch) < MAX_EPOCH_FACTOR * epochs
    ):
        reconstruct, epoch_seconds = call_and_measure_cpu_seconds(next, epoch_iterator)
        seconds_by_epoch.append(epoch_seconds)
        mse_by_epoch.append(losses.mse(x.test, reconstruct(x.test)))
    return np.cumsum(seconds_by_epoch), np.array(mse_by_epoch)


def fit_autoencoder_reconstructor(x, m, seed, **options):
    model = Autoencoder(m, random_state=seed, progress=False, **options).fit(x)
    return lambda rows: model.inverse_transform(model.transform(rows))


def fit_pca(x, m, seed):
    return pca.fit(x, m).reconstruct


def call_and_measure_cpu_seconds(function, *arguments, **options):
    start_time = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start_time


def print_table_heading(title, *columns):
    print(f"\n### {title}\n")
    print_table_row(*columns)
    print_table_row(*["---"] * len(columns))


def print_table_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def measure_test_mse_and_fit_seconds(load_split, m, fit_functions):
    """Return the test MSE and CPU seconds of ``fit_functions``, each of shape (fits, seeds)."""
    measurements_by_seed = []
    for seed in SEEDS:
        x, test_rows = load_split(seed)
        timed_reconstructors = [
            call_and_measure_cpu_seconds(fit, x, m, seed) for fit in fit_functions
        ]
        measurements_by_seed.append(
            [
                (losses.mse(test_rows, reconstruct(test_rows)), seconds)
                for reconstruct, seconds in timed_reconstructors
            ]
        )
    return np.transpose(measurements_by_seed)


def print_accuracy_table():
    print_table_heading(
        "Synthetic and real tables",
        *("Data", "Rows", "Columns", "Code", "Fit MSE", "Plain MSE", "PCA MSE"),
        *("Fit ÷ plain", "Worst seed", "Fit ÷ PCA", "Fit (s)", "Plain (s)"),
    )
    metrics_by_table = {}
    for name, (load_split, m) in (tables.TUNING_TABLES | tables.HELD_OUT_TABLES).items():
        test_errors, seconds = measure_test_mse_and_fit_seconds(
            load_split, m, [fit_autoencoder_reconstructor, fit_plain_network, fit_pca]
        )
        fit_error, plain_error, pca_error = test_errors.mean(axis=1)
        metrics_by_table[name] = (
            fit_error / plain_error,
            fit_error / pca_error,
            *seconds[:2].mean(axis=1),
        )
        n, d = next(iter(load_split(0))).shape
        worst_seed_ratio = (test_errors[0] / test_errors[1]).max()
        ratios = fit_error / plain_error, worst_seed_ratio, fit_error / pca_error
        print_table_row(
            *(f"{name}†" if name in tables.HELD_OUT_TABLES else name, f"{n:,}", d, m),
            *(f"{error:#.3g}" for error in (fit_error, plain_error, pca_error)),
            *(f"{ratio:.3f}" for ratio in ratios),
            *(f"{mean:.1f}" for mean in seconds[:2].mean(axis=1)),
        )
    print_table_heading(
        "Summary", "Sets", "Fit ÷ plain", "Worst set", "Worst ÷ PCA", "Time ÷ plain"
    )
    for title, table_names in [
        ("tuning", tables.TUNING_TABLES),
        ("unseen†", tables.HELD_OUT_TABLES),
        ("all", metrics_by_table),
    ]:
        error_ratios_to_plain, error_ratios_to_pca, fit_seconds, plain_seconds = np.transpose(
            [metrics_by_table[name] for name in table_names]
        )
        mean = np.exp(np.log(np.maximum(error_ratios_to_plain, MIN_ERROR_RATIO)).mean())
        ratios = (
            mean,
            error_ratios_to_plain.max(),
            error_ratios_to_pca.max(),
            fit_seconds.sum() / plain_seconds.sum(),
        )
        print_table_row(title, *(f"{ratio:.2f}" for ratio in ratios))


def print_overfitting_table():
    print_table_heading("Tables prone to overfitting", "Data", "Fit ÷ PCA", "Worst seed")
    for name, (load_split, m) in tables.OVERFITTING_TABLES.items():
        (fit_error, pca_error), _ = measure_test_mse_and_fit_seconds(
            load_split, m, [fit_autoencoder_reconstructor, fit_pca]
        )
        print_table_row(
            name,
            f"{fit_error.mean() / pca_error.mean():.3f}",
            f"{(fit_error / pca_error).max():.3f}",
        )


def print_denoising_table():
    print_table_heading(
        "Denoising", "Data", "Code", "Noise", "Fit MSE", "Best linear MSE", "Noisy input MSE"
    )
    for name, sigma in [("S-curve", 0.1), ("circle", 0.1), ("helix", 0.1), ("arm", 0.2)]:
        load_split, m = (tables.TUNING_TABLES | tables.HELD_OUT_TABLES)[name]
        errors_by_seed = []
        for seed in SEEDS:
            x, clean_rows = load_split(seed)
            noisy_rows = clean_rows + sigma * np.random.default_rng([seed, 9]).standard_normal(
                clean_rows.shape
            )
            reconstructors = [
                fit_autoencoder_reconstructor(x, m, seed, noise=sigma, linear=is_linear)
                for is_linear in (False, True)
            ]
            errors_by_seed.append(
                [
                    losses.mse(clean_rows, reconstruct(noisy_rows))
                    for reconstruct in [*reconstructors, np.array]
                ]
            )
        print_table_row(
            name, m, sigma, *(f"{error:#.3g}" for error in np.mean(errors_by_seed, axis=0))
        )


def print_image_speed_table():
    print_table_heading(
        "Images",
        *("Data", "Code", "Fit (s)", "Tutorial (s)", "Speed-up", "At equal error"),
        *("Fit MSE", "Tutorial MSE", "Fit ÷ tutorial", "PCA MSE"),
    )
    for name, x, epochs, code_sizes in pictures.load_cases():
        for m in code_sizes:
            test_errors, seconds = measure_test_mse_and_fit_seconds(
                lambda _, x=x: (x.training, x.test), m, [fit_autoencoder_reconstructor]
            )
            fit_error, fit_seconds = test_errors.mean(), seconds.mean()
            cumulative_seconds, tutorial_mse_by_epoch = measure_tutorial_time_and_mse_by_epoch(
                x, m, epochs, target=fit_error
            )
            tutorial_error, tutorial_seconds = (
                tutorial_mse_by_epoch[epochs - 1],
                cumulative_seconds[epochs - 1],
            )
            speedups = cumulative_seconds[tutorial_mse_by_epoch <= fit_error] / fit_seconds
            equal_error_speedup = (
                f"{speedups[0]:.1f}×"
                if len(speedups)
                else f"over {cumulative_seconds[-1] / fit_seconds:.1f}×"
            )
            pca_error = losses.mse(x.test, fit_pca(x.training, m, 0)(x.test))
            print_table_row(
                *(name, m, f"{fit_seconds:.2f}", f"{tutorial_seconds:.1f}"),
                *(
                    f"{tutorial_seconds / fit_seconds:.1f}×",
                    equal_error_speedup,
                    f"{fit_error:#.3g}",
                    f"{tutorial_error:#.3g}",
                ),
                *(f"{fit_error / tutorial_error:.3f}", f"{pca_error:#.3g}"),
            )


def print_seed_stacking_table():
    print_table_heading("Eight seeds", "Model", "One after another (s)", "Stacked (s)", "Speed-up")
    parabola_rows = points.noisy_parabola(200, 0.05, np.random.default_rng(0))

    def train_seeds(seeds):
        train(MLP(2, 1, seeds), parabola_rows, steps=1000, rate=0.01, batch_size=32)

    sequential_seconds, stacked_seconds = (
        sum(call_and_measure_cpu_seconds(train_seeds, [seed])[1] for seed in range(8)),
        call_and_measure_cpu_seconds(train_seeds, range(8))[1],
    )
    print_table_row(
        "2-16-1-16-2, on a parabola",
        f"{sequential_seconds:.2f}",
        f"{stacked_seconds:.2f}",
        f"{sequential_seconds / stacked_seconds:.1f}×",
    )


def measure_image_fit_time_memory_mse(n, source_directory):
    limit_threads_and_warm_up_libraries()
    x = recipe.read_label_and_pixel_rows("train", source_directory)[:n, 1:] / 255
    reconstruct, seconds = call_and_measure_cpu_seconds(fit_autoencoder_reconstructor, x, 32, 0)
    peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    test_rows = real.fashion().x.test
    return (
        seconds,
        peak_memory * (1 if sys.platform == "darwin" else 1024),
        losses.mse(test_rows, reconstruct(test_rows)),
    )


def print_row_scaling_table(source_directory):
    print_table_heading(
        "More rows", "Images", "Fit (s)", "Peak memory (MB)", "Test MSE, code of 32"
    )
    for n in (7500, 15000, 30000, 60000):
        # A fresh process each time, since peak memory never falls.
        with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
            seconds, peak_bytes, test_mse = pool.submit(
                measure_image_fit_time_memory_mse, n, source_directory
            ).result()
        print_table_row(f"{n:,}", f"{seconds:.1f}", f"{peak_bytes / 1e6:,.0f}", f"{test_mse:#.3g}")


def limit_threads_and_warm_up_libraries():
    """Use one thread, and call each library once before any timing starts."""
    torch.set_num_threads(1)
    threadpool_limits(1)
    x = np.random.default_rng(0).random((64, 4))
    next(train_tutorial_yielding_reconstructors(x, 2, 0))
    fit_autoencoder_reconstructor(x, 2, 0, steps=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="which tables to print; by default all")
    parser.add_argument(
        "--source", type=Path, default=recipe.DEFAULT_SOURCE_DIRECTORY, help="all of Fashion-MNIST"
    )
    arguments = parser.parse_args()
    table_printers = {
        "curves": print_accuracy_table,
        "traps": print_overfitting_table,
        "noise": print_denoising_table,
        "speed": print_image_speed_table,
        "seeds": print_seed_stacking_table,
        "rows": partial(print_row_scaling_table, arguments.source),
    }
    table_names = arguments.tables or list(table_printers)
    if not set(table_names) <= set(table_printers):
        parser.error(f"the tables are {', '.join(table_printers)}")
    if "rows" in table_names and not arguments.source.is_dir():
        parser.error("the rows table needs Debian's dataset-fashion-mnist, or --source DIRECTORY")
    limit_threads_and_warm_up_libraries()
    print(
        f"{platform.system()} {platform.machine()}, one thread; "
        f"Python {platform.python_version()}, "
        f"torch {torch.__version__}."
    )
    for name in table_names:
        table_printers[name]()


if __name__ == "__main__":
    main()
