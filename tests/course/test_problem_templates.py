"""Oracles solve each problem in floats, from the given values alone, mostly by brute force."""

import zlib
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.optimize import approx_fprime, brentq, fsolve
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from aebook.course.problem_templates import PROBLEM_TEMPLATES

SEARCH_GRID = np.linspace(0, 6, 60_001)


def reconstruct_quadratic(parameters, t):
    return np.array(
        [
            parameters[1] * parameters[0] * t,
            parameters[2] * (parameters[0] * t) ** 2 + parameters[3],
        ]
    )


def find_grid_argmin(cost_function):
    """Return the point of SEARCH_GRID that minimises the scalar `cost_function`."""
    return SEARCH_GRID[cost_function(SEARCH_GRID).argmin()]


def solve_gradient_step(initial, x, learning_rate):
    gradient = approx_fprime(
        initial, lambda parameters: np.square(reconstruct_quadratic(parameters, x[0]) - x).sum() / 2
    )
    x_hat = reconstruct_quadratic(initial, x[0])
    answers = {"z": initial[0] * x[0], "x_hat": x_hat, "e": x_hat - x}
    return answers | {"gradient": gradient, "updated": initial - learning_rate * gradient}


def solve_rescaling(initial, k, x):
    t = np.array([1.0, 2, 3])
    x1_hat, x2_hat = reconstruct_quadratic(initial, t)
    z = k * initial[0] * t
    quadratic_coefficient, _, constant_term = np.polyfit(z, x2_hat, 2)
    answers = {
        "updated": [z[0], x1_hat[0] / z[0], quadratic_coefficient, constant_term],
        "x_hat": reconstruct_quadratic(initial, x[0]),
    }
    return answers | {"z": initial[0] * x[0], "new_z": z[0] * x[0]}


def solve_loss_reductions(x, x_hat):
    sse = np.linalg.norm(x_hat - x, axis=1) ** 2
    return {"errors": x_hat - x, "sse": sse, "mean_sse": sse.mean(), "mse": sse.sum() / x.size}


def solve_best_decoder(x, z):
    one_hot_codes = (z[:, None] == np.unique(z)).astype(float)
    x_hat = one_hot_codes @ np.linalg.lstsq(one_hot_codes, x)[0]
    return {"x_hat": x_hat, "squared_errors": (x_hat - x) ** 2, "mse": np.mean((x_hat - x) ** 2)}


def solve_noise_floor(sigma, b):
    optimal_mse, offset_decoder_mse = (
        np.mean((np.array([sigma, -sigma]) - prediction) ** 2) / 2 for prediction in (0, b)
    )
    return {
        "floor": optimal_mse,
        "offset_error": offset_decoder_mse - optimal_mse,
        "mse": offset_decoder_mse,
    }


def solve_best_line(x):
    reference_pca = PCA(2).fit(x)
    variances, principal_axis = (
        reference_pca.explained_variance_ * 3 / 4,
        reference_pca.components_[0],
    )
    answers = {"mean": reference_pca.mean_, "S": np.cov(x.T, bias=True), "variances": variances}
    return answers | {"direction": principal_axis / principal_axis[0], "minimum": variances[1]}


def solve_shrinkage(x, noise, y):
    centred_points, noise_signs = x - x.mean(axis=0), np.array(list(product([-1, 1], repeat=2)))
    clean_points, noisy_points = (
        centred_points.repeat(4, axis=0),
        centred_points[:, None] + noise_signs * (noise / 2) ** 0.5,
    )
    [shrinkage_gain] = np.linalg.lstsq(noisy_points.reshape(-1, 1), clean_points.ravel())[0]
    mean = x.mean(axis=0)
    return {
        "mean": mean,
        "signal_variance": x.var(axis=0).sum(),
        "x_hat": mean + shrinkage_gain * (y - mean),
    }


def solve_flow_invariant(s, initial):
    def solve_zero_loss_parameters(s, t=(1.0, 2.0)):
        t = np.array(t)
        return [
            s,
            *fsolve(
                lambda decoder_parameters: (
                    reconstruct_quadratic([s, *decoder_parameters], t) - [t, t**2]
                ).ravel()[1:],
                [1, 1, 1],
            ),
        ]

    def compute_invariant(model):
        return np.square(model) @ [1, -1, -2, 0]

    final_encoder_scale = brentq(
        lambda s: compute_invariant(solve_zero_loss_parameters(s)) - compute_invariant(initial),
        0.3,
        9,
    )
    answers = {
        "zero_loss_model": solve_zero_loss_parameters(float(s)),
        "side": "above" if final_encoder_scale > s else "below",
    }
    return answers | {
        "Q": compute_invariant(answers["zero_loss_model"]),
        "initial_Q": compute_invariant(initial),
    }


def solve_saddle_point(variances, retained_axes):
    saddle_loss = variances.sum() - variances[retained_axes.astype(int) - 1].sum()
    min_loss = min(map(sum, combinations(variances, 2)))
    assert min_loss < saddle_loss  # as the key says
    return {"loss": saddle_loss, "minimum": min_loss}


def solve_weight_decay(variances, gamma):
    gains = [
        find_grid_argmin(
            lambda weight, variance=variance: (
                variance * (weight * weight - 1) ** 2 + 2 * gamma * weight**2
            )
        )
        ** 2
        for variance in variances
    ]
    return {"gains": gains, "loss": variances @ (1 - np.array(gains)) ** 2}


def solve_wiener_filter(variances, v):
    gains = np.array(
        [
            find_grid_argmin(
                lambda gain, signal_variance=signal_variance: (
                    signal_variance * (gain - 1) ** 2 + v * gain**2
                )
            )
            for signal_variance in variances
        ]
    )
    risk = variances @ (gains - 1) ** 2 + v * gains @ gains
    return {"gains": gains, "risk": risk, "identity_risk": v * len(variances)}


def solve_contractive_penalty(variances, gamma):
    optimal_weights = [
        find_grid_argmin(
            lambda encoder_weight, variance=variance: (
                variance * (encoder_weight * encoder_weight - 1) ** 2 + gamma * encoder_weight**2
            )
        )
        for variance in variances
    ]
    return {"gains": np.square(optimal_weights)}


def solve_soft_threshold(x, gamma):
    z = np.array(
        [
            find_grid_argmin(lambda z, input_entry=input_entry: (z - input_entry) ** 2 + gamma * z)
            for input_entry in x
        ]
    )
    return {"z": z, "sse": np.square(z - x).sum()}


def solve_anomaly_auc(normal, anomalous):
    auc = roc_auc_score([0] * 4 + [1] * 3, [*normal, *anomalous])
    return {"auc": auc, "ordered_pair_count": (anomalous[:, None] > normal).sum()}


def solve_posterior_collapse(variances, beta, noise):
    def solve_axis_gain_and_distortion(variance):
        """Minimise the negative ELBO for the eigenvalue `variance` by coordinate descent."""
        decoder_weight = 1.0
        for _ in range(400):
            encoder_weight, posterior_variance = (
                decoder_weight / (decoder_weight * decoder_weight + beta * noise),
                beta * noise / (decoder_weight * decoder_weight + beta * noise),
            )
            decoder_weight = (
                encoder_weight
                * variance
                / (encoder_weight * encoder_weight * variance + posterior_variance)
            )
        return decoder_weight * encoder_weight, variance * (
            decoder_weight * encoder_weight - 1
        ) ** 2 + decoder_weight * decoder_weight * posterior_variance

    gains, axis_distortions = np.transpose(
        [solve_axis_gain_and_distortion(variance) for variance in variances]
    )
    active_count = (gains > 1e-3).sum()
    return {
        "tau": beta * noise,
        "active_count": active_count,
        "gains": gains,
        "distortion": axis_distortions.sum(),
    }


def solve_lloyd_iteration(x, codewords):
    assert codewords.mean() not in x
    nearest_codewords = np.where(x < codewords.mean(), *codewords)
    best_decoder_answers = solve_best_decoder(x, nearest_codewords)
    mse_before = np.mean((x - nearest_codewords) ** 2)
    return {
        "nearest": nearest_codewords,
        "mse_before": mse_before,
        "x_hat": best_decoder_answers["x_hat"],
        "mse_after": best_decoder_answers["mse"],
    }


ORACLES = [
    solve_gradient_step,
    solve_rescaling,
    solve_loss_reductions,
    solve_best_decoder,
    solve_noise_floor,
    solve_best_line,
    solve_shrinkage,
    solve_flow_invariant,
    solve_saddle_point,
    solve_weight_decay,
    solve_wiener_filter,
    solve_contractive_penalty,
    solve_soft_threshold,
    solve_anomaly_auc,
    solve_posterior_collapse,
    solve_lloyd_iteration,
]


@pytest.mark.parametrize(("template", "oracle"), list(zip(PROBLEM_TEMPLATES, ORACLES, strict=True)))
def test_generate_problem_gives_small_fractions_that_match_the_oracle(template, oracle):
    distinct_questions = set()
    for seed in range(40):
        problem = template.generate_problem(seed, student=1)
        expected_answers = oracle(
            **{placeholder: np.array(value, float) for placeholder, value in problem.given.items()}
        )
        answers = dict(problem.answers)
        assert expected_answers.keys() == answers.keys()
        assert answers.pop("side", None) == expected_answers.get("side")
        for placeholder, value in (problem.given | answers).items():
            template_text = template.question if placeholder in problem.given else template.solution
            assert f"{{{placeholder}}}" in template_text
            for entry in np.ravel(value):
                assert isinstance(entry, Fraction | int | np.integer)
                assert abs(entry.numerator) < 1000 and entry.denominator < 1000
        for placeholder, value in answers.items():
            actual_answer = np.array(value, float) / (
                float(value[0]) if placeholder == "direction" else 1
            )
            assert actual_answer == pytest.approx(expected_answers[placeholder], abs=1e-3), (
                problem.question,
                placeholder,
            )
        distinct_questions.add(problem.question)
    assert len(distinct_questions) >= 20


def test_generate_problem_keeps_the_numbers_of_edition_2():
    formatted_values = []
    for template in PROBLEM_TEMPLATES:
        for given_value in template.generate_problem(seed=5, student=1).given.values():
            formatted_values.append(" ".join(map(str, np.ravel(given_value))))
    assert zlib.crc32("\n".join(formatted_values).encode()) == 3938025935


def test_templates_name_the_chapters_that_teach_them():
    table_of_contents = yaml.safe_load((Path(__file__).parents[2] / "_toc.yml").read_bytes())
    chapter_file_names = [
        Path(chapter_entry["file"]).name
        for book_part in table_of_contents["parts"]
        for chapter_entry in book_part["chapters"]
    ]
    assert " ".join(chapter_file_names[template.chapter - 1] for template in PROBLEM_TEMPLATES) == (
        "autoencoder bottleneck loss loss loss pca denoising descent landscape axes score "
        "constraints constraints useful collapse bits"
    )
