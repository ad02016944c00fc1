"""Problems that can be solved by hand. ``aebook.theory`` computes every answer exactly."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.random import Generator

from aebook.course.problem import (
    ProblemTemplate,
    Sample,
    Sampler,
    sample_fractions_from_choices,
    sample_integers_as_fractions,
)
from aebook.theory import (
    anomalies,
    codes,
    contraction,
    denoising,
    discrete_corruption,
    gradient_flow,
    linear,
    losses,
    parabola,
    pca,
    sparse,
    water,
)
from aebook.theory.arrays import Array, exact

PROBLEM_TEMPLATES: list[ProblemTemplate] = []


def register_template(
    title: str, chapter: int, question: str, solution: str, *, seed_key: str = ""
) -> Callable[[Sampler], Sampler]:
    """Register the decorated sampler as a problem template.

    The random stream is seeded from ``seed_key``, which defaults to ``title``. To reword a title
    and keep every student's numbers, pass the original title as ``seed_key``.
    """

    def register(sampler: Sampler) -> Sampler:
        template = ProblemTemplate(title, chapter, question, solution, sampler, seed_key or title)
        PROBLEM_TEMPLATES.append(template)
        return sampler

    return register


def _sample_descending_eigenvalues(rng: Generator, d: int) -> Array:
    return np.sort(sample_fractions_from_choices(rng, "1 2 3 4 5 6 8 9 10 12", d))[::-1]


@register_template(
    "One step of gradient descent",
    1,
    """The quadratic autoencoder has z = s·x₁ and x̂ = (c·z, a·z² + b), with (s, c, a, b) =
    {initial}. Its loss on the one point x = {x} is ½(e₁² + e₂²), where e = x̂ − x. Find the
    gradient, and the parameters after one step of size {learning_rate}.""",
    """The code is z = {z}, so x̂ = {x_hat} and e = {e}. The derivatives by s, c, a and b are e₁c·x₁
    + 2e₂a·z·x₁, e₁z, e₂z² and e₂, which come to {gradient}. The first has two terms, since s
    reaches both outputs. Subtract {learning_rate} times the gradient to get {updated}.""",
    seed_key="One step of descent",
)
def _sample_gradient_step_problem(rng: Generator) -> Sample:
    t, learning_rate = (
        sample_fractions_from_choices(rng, "-1 1"),
        sample_fractions_from_choices(rng, "1/10 1/5 1/4"),
    )
    parameter_choices = "-1 1 2", "2 3", "1/2 2 3", "0 1/2 1 2"
    initial_parameters = exact(
        [sample_fractions_from_choices(rng, choices) for choices in parameter_choices]
    )
    model, x = parabola.Curved(*initial_parameters), exact([[t, t**2]])
    gradient, x_hat = parabola.gradient(model, x), model.reconstruct(x)
    return {"initial": initial_parameters, "x": x[0], "learning_rate": learning_rate}, {
        "z": model.encode(x)[0, 0],
        "x_hat": x_hat[0],
        "e": losses.errors(x, x_hat)[0],
        "gradient": gradient,
        "updated": initial_parameters - learning_rate * gradient,
    }


@register_template(
    "Rescale the code",
    2,
    """The quadratic autoencoder has z = s·x₁ and x̂ = (c·z, a·z² + b), with (s, c, a, b) =
    {initial}. Find the parameters whose codes are {k} times these, and whose reconstructions are
    the same. What do both models return for x = {x}?""",
    """Multiply s by k = {k}. To undo that, divide c by k and a by k², which gives {updated}. The
    point's code goes from {z} to {new_z}, and both models return {x_hat}.""",
)
def _sample_rescaling_problem(rng: Generator) -> Sample:
    initial_parameters = sample_integers_as_fractions(rng, 1, 4, 4)
    code_scale = sample_fractions_from_choices(rng, "-3 -2 1/2 2 3")
    t = sample_fractions_from_choices(rng, "-1 -1/2 1/2 1")
    model, x = parabola.Curved(*initial_parameters), exact([[t, t**2]])
    rescaled_model = model.rescaled(code_scale)
    return {"initial": initial_parameters, "k": code_scale, "x": x[0]}, {
        "updated": rescaled_model,
        "z": model.encode(x)[0, 0],
        "new_z": rescaled_model.encode(x)[0, 0],
        "x_hat": rescaled_model.reconstruct(x)[0],
    }


@register_template(
    "SSE, mean SSE and MSE",
    3,
    """The two inputs {x} are reconstructed as {x_hat}. Find the SSE of each, the mean SSE, and the
    MSE per coordinate.""",
    """The errors are {errors}. Their squares add up to {sse}. Divide the total by the two points
    for a mean SSE of {mean_sse}, and again by the three coordinates for an MSE of {mse}.""",
    seed_key="Name the reduction",
)
def _sample_loss_reductions_problem(rng: Generator) -> Sample:
    x = sample_integers_as_fractions(rng, 0, 6, 2, 3)
    x_hat = x + sample_fractions_from_choices(rng, "-3 -2 -1 0 0 1 2 3", 6).reshape(2, 3)
    return {"x": x, "x_hat": x_hat}, {
        loss_name: getattr(losses, loss_name)(x, x_hat)
        for loss_name in ("errors", "sse", "mean_sse", "mse")
    }


@register_template(
    "The best decoder",
    3,
    """Five inputs of one number each, {x}, are given the codes {z}, in that order. What does the
    best decoder return for each input, under squared error, and what is its MSE?""",
    """It returns the mean of the inputs that share the code, so the outputs are {x_hat}. The
    squared errors are {squared_errors}, and their mean is {mse}.""",
)
def _sample_best_decoder_problem(rng: Generator) -> Sample:
    x = sample_fractions_from_choices(rng, "0 1 2 3 4 5 6 7 8 9", 5)[:, None]
    z = sample_fractions_from_choices(rng, "0 0 1 1 2", 5)[:, None]
    x_hat = codes.conditional_mean(x, z)
    return {"x": x[:, 0], "z": z[:, 0]}, {
        "x_hat": x_hat[:, 0],
        "squared_errors": losses.sse(x, x_hat),
        "mse": losses.mse(x, x_hat),
    }


@register_template(
    "A noise floor",
    3,
    """Points are (t, t² + ε), where the noise ε is independent of t, with mean zero and standard
    deviation {sigma}. The code is t. What is the least expected MSE per coordinate of any decoder?
    What is that of the decoder (t, t² + b), with b = {b}?""",
    """No function of t predicts ε, so the second coordinate costs at least σ² and the first can
    cost nothing. Per coordinate that is σ²/2 = {floor}. The offset adds b²/2 = {offset_error},
    because the cross term has mean zero, which makes {mse}.""",
)
def _sample_noise_floor_problem(rng: Generator) -> Sample:
    base_fraction = sample_fractions_from_choices(rng, "1/2 1/3 1/4 1/5 1/10")
    sigma, decoder_offset = base_fraction * sample_fractions_from_choices(rng, "1 2 3 4", 2)
    noise_floor_mse, offset_mse = (
        codes.noise_floor(sigma),
        losses.mse(exact([[0, 0]]), exact([[0, decoder_offset]])),
    )
    return {"sigma": sigma, "b": decoder_offset}, {
        "floor": noise_floor_mse,
        "offset_error": offset_mse,
        "mse": noise_floor_mse + offset_mse,
    }


@register_template(
    "A covariance and its best line",
    4,
    """Take the four points {x}. Find their mean and their covariance, dividing by n. Which line
    reconstructs them best, and with what mean SSE?""",
    """The mean is {mean}, and the covariance has the rows {S}. Its eigenvalues are {variances}, and
    the larger has the eigenvector {direction}. The best line runs that way through the mean. Its
    mean SSE is the discarded eigenvalue, {minimum}.""",
)
def _sample_best_line_problem(rng: Generator) -> Sample:
    axis_x1, axis_x2 = rng.permutation([1, sample_fractions_from_choices(rng, "1 2")]) * [
        1,
        sample_fractions_from_choices(rng, "-1 1"),
    ]
    major_axis, minor_axis = exact([[axis_x1, axis_x2]]), exact([[-axis_x2, axis_x1]])
    major_offset = sample_fractions_from_choices(rng, "2 3") * major_axis
    centred_points = rng.permutation(
        np.vstack([major_offset, -major_offset, minor_axis, -minor_axis])
    )
    x = centred_points + sample_integers_as_fractions(rng, -4, 4, 2)
    S = pca.covariance(x)
    min_mean_sse = linear.loss(major_axis / (axis_x1**2 + axis_x2**2), major_axis.T, S)
    return {"x": x}, {
        "mean": x.mean(axis=0),
        "S": S,
        "variances": [np.trace(S) - min_mean_sse, min_mean_sse],
        "direction": major_axis[0],
        "minimum": min_mean_sse,
    }


@register_template(
    "Denoising by shrinkage",
    6,
    """The clean input is one of the two points {x}, each as likely as the other. Noise of mean zero
    and total variance {noise} is added, and we see y = {y}. Among the rules that shrink y towards
    the mean, what does the best return?""",
    """The mean is {mean}, and the total variance of the clean input is V = {signal_variance}. With
    noise of total variance N, the best rule keeps the fraction V/(V + N) of the way from the mean
    to y. That gives {x_hat}.""",
    seed_key="Better than copying",
)
def _sample_shrinkage_problem(rng: Generator) -> Sample:
    mean = sample_integers_as_fractions(rng, -3, 3, 2)
    offset_from_mean = sample_integers_as_fractions(rng, 1, 2, 2)
    noise_variance = sample_integers_as_fractions(rng, 1, 4)
    x = np.stack([mean + offset_from_mean, mean - offset_from_mean])
    noisy_input = mean + sample_fractions_from_choices(rng, "-3 -2 -1 1 2 3", 2)
    return {"x": x, "noise": noise_variance, "y": noisy_input}, {
        "mean": mean,
        "signal_variance": np.trace(pca.covariance(x)),
        "x_hat": discrete_corruption.shrink_to_mean(noisy_input[None], x, noise_variance)[0],
    }


@register_template(
    "The invariant of gradient flow",
    9,
    """The quadratic autoencoder has z = s·x₁ and x̂ = (c·z, a·z² + b). Gradient flow on points of
    the parabola conserves Q = s² − c² − 2a². It starts from (s, c, a, b) = {initial}, and ends with
    zero loss. Find the model of zero loss that has s = {s}. Does the flow end with |s| above or
    below that?""",
    """Zero loss needs cs = 1, as² = 1 and b = 0, so that model is {zero_loss_model}, with Q = {Q}.
    Among such models Q = s² − 1/s² − 2/s⁴, which rises with |s|. The flow keeps its initial Q,
    {initial_Q}, so it ends {side}.""",
    seed_key="What descent conserves",
)
def _sample_flow_invariant_problem(rng: Generator) -> Sample:
    encoder_scale = sample_fractions_from_choices(
        rng, "3/2 2"
    )  # these give a non-integer Q, which never equals initial_Q
    initial_model = parabola.Curved(
        sample_fractions_from_choices(rng, "2 3 4"), *sample_integers_as_fractions(rng, 1, 2, 3)
    )
    zero_loss_Q = gradient_flow.compute_conserved_quantity(
        gradient_flow.make_zero_loss_model(encoder_scale)
    )
    initial_Q = gradient_flow.compute_conserved_quantity(initial_model)
    answers = {
        "zero_loss_model": gradient_flow.make_zero_loss_model(encoder_scale),
        "Q": zero_loss_Q,
        "initial_Q": initial_Q,
    }
    return {"s": encoder_scale, "initial": initial_model}, answers | {
        "side": "above" if initial_Q > zero_loss_Q else "below"
    }


@register_template(
    "A saddle point",
    10,
    """Centred data have a covariance with the eigenvalues {variances}. A linear autoencoder with a
    code of two numbers projects on the principal axes numbered {retained_axes}. Find its mean SSE,
    and the least that is possible. Its gradient is zero: is it at a minimum?""",
    """It loses the variance of the other two axes, {loss}. Keeping the first two would lose only
    {minimum}. So it is not a minimum but a saddle point: rotating a retained axis towards a
    discarded one of greater variance lowers the loss.""",
    seed_key="A plateau",
)
def _sample_saddle_point_problem(rng: Generator) -> Sample:
    variances = _sample_descending_eigenvalues(rng, 4)
    retained_axes = np.array([(0, 2), (0, 3), (1, 2), (1, 3), (2, 3)][rng.integers(5)])
    encoders = (np.eye(4, dtype=int)[axes] for axes in (retained_axes, [0, 1]))
    saddle_loss, min_loss = (linear.loss(E, E.T, np.diag(variances)) for E in encoders)
    return {"variances": variances, "retained_axes": retained_axes + 1}, {
        "loss": saddle_loss,
        "minimum": min_loss,
    }


@register_template(
    "Weight decay",
    11,
    """Centred data have a covariance with the eigenvalues {variances}. A linear autoencoder with a
    code of three numbers minimises mean SSE + γ(‖D‖² + ‖E‖²), with γ = {gamma}. Find its gain along
    each axis, and its mean SSE.""",
    """The gain is 1 − γ/λ where that is positive, and otherwise zero: {gains}. An axis of gain c
    costs λ(1 − c)², so the mean SSE is {loss}.""",
)
def _sample_weight_decay_problem(rng: Generator) -> Sample:
    variances = np.sort(sample_fractions_from_choices(rng, "1 2 3 4 6 8 12", 3))[::-1]
    gamma = min(sample_fractions_from_choices(rng, "1 2 3 4"), variances[1])
    gains = water.fill(variances, gamma).gains
    loss = linear.loss(np.diag(gains), np.eye(3, dtype=int), np.diag(variances))
    return {"variances": variances, "gamma": gamma}, {"gains": gains, "loss": loss}


@register_template(
    "The Wiener filter",
    12,
    """Centred data have a covariance with the eigenvalues {variances}. Noise of variance {v} is
    added to each coordinate. Find the best linear denoiser's gain along each axis, and its expected
    SSE. What would copying cost?""",
    """The gains are λ/(λ + v) = {gains}. Each axis then costs λv/(λ + v), which adds up to {risk}.
    Copying keeps all the noise, and costs 2v = {identity_risk}.""",
)
def _sample_wiener_filter_problem(rng: Generator) -> Sample:
    variances, noise_variance = (
        _sample_descending_eigenvalues(rng, 2),
        sample_fractions_from_choices(rng, "1 2 3 4"),
    )
    gains, S = denoising.wiener_gains(variances, noise_variance), np.diag(variances)
    wiener_risk, identity_risk = (
        denoising.compute_additive_noise_risk(np.diag(filter_gains), S, noise_variance)
        for filter_gains in (gains, exact([1, 1]))
    )
    return {"variances": variances, "v": noise_variance}, {
        "gains": gains,
        "risk": wiener_risk,
        "identity_risk": identity_risk,
    }


@register_template(
    "A contractive penalty",
    13,
    """Centred data have a covariance with the eigenvalues {variances}. A tied linear autoencoder x̂
    = EᵀEx, with a code of three numbers, minimises mean SSE + γ‖E‖², with γ = {gamma}. Find its
    gain along each axis.""",
    """An axis of gain g costs λ(1 − g)² + γg. That is least at g = 1 − γ/(2λ), or at zero if this
    is negative. So the gains are {gains}.""",
)
def _sample_contractive_penalty_problem(rng: Generator) -> Sample:
    variances = _sample_descending_eigenvalues(rng, 3)
    gamma = 2 * variances[rng.integers(1, 3)] + sample_fractions_from_choices(rng, "-1 1")
    answers = {"gains": contraction.compute_optimal_tied_contractive_gains(variances, gamma)}
    return {"variances": variances, "gamma": gamma}, answers


@register_template(
    "Soft-thresholding",
    13,
    """A decoder's atoms are the coordinate axes, so it returns its code. Find the code z, with no
    negative entry, that minimises ‖z − x‖² + γ‖z‖₁ for x = {x} and γ = {gamma}. Find its SSE.""",
    """The coordinates separate. Each entry is lowered by γ/2, but not below zero, so z = {z}. The
    SSE is {sse}.""",
)
def _sample_soft_threshold_problem(rng: Generator) -> Sample:
    x, gamma = (
        sample_fractions_from_choices(rng, "1/2 1 3/2 2 3 4 5", 4),
        sample_fractions_from_choices(rng, "1 2 3 4"),
    )
    z = sparse.soft_threshold(x, gamma)
    return {"x": x, "gamma": gamma}, {"z": z, "sse": losses.sse(x[None], z[None])[0]}


@register_template(
    "Rank the anomalies",
    16,
    """Four normal inputs have the reconstruction errors {normal}, and three anomalies have
    {anomalous}. Find the AUC: the fraction of pairs in which the anomaly has the larger error.""",
    """Of the twelve pairs of a normal input and an anomaly, {ordered_pair_count} are in the right
    order. So the AUC is {auc}, where guessing would give 1/2.""",
)
def _sample_anomaly_auc_problem(rng: Generator) -> Sample:
    normal_errors = sample_fractions_from_choices(rng, "1 3 5 7 9 11 13", 4)
    anomaly_errors = sample_fractions_from_choices(rng, "2 4 6 8 10 12 14", 3)
    ordered_pair_count = round(
        12 * anomalies.auc(normal_errors.astype(float), anomaly_errors.astype(float))
    )
    return {"normal": normal_errors, "anomalous": anomaly_errors}, {
        "ordered_pair_count": ordered_pair_count,
        "auc": Fraction(ordered_pair_count, 12),
    }


@register_template(
    "Posterior collapse in a linear β-VAE",
    21,
    """Centred data have a covariance with the eigenvalues {variances}. A linear β-VAE has a code of
    four numbers, β = {beta}, and a decoder whose noise variance is fixed at σ² = {noise}. How many
    axes does the best model use? Find its gains, and its expected SSE.""",
    """Only τ = βσ² = {tau} matters. An axis is used exactly when λ > τ, so {active_count} of them
    will be. The gains are 1 − τ/λ, or zero: {gains}. A used axis costs τ and a collapsed one costs
    λ, so the expected SSE is {distortion}.""",
    seed_key="Which axes collapse?",
)
def _sample_posterior_collapse_problem(rng: Generator) -> Sample:
    variances, beta = (
        _sample_descending_eigenvalues(rng, 4),
        sample_fractions_from_choices(rng, "1/2 2 3 4"),
    )
    tau = variances[rng.integers(1, 4)] + Fraction(1, 2)
    gains, distortions, _ = water.fill(variances, tau)
    return {"variances": variances, "beta": beta, "noise": tau / beta}, {
        "tau": tau,
        "active_count": np.count_nonzero(gains),
        "gains": gains,
        "distortion": distortions.sum(),
    }


@register_template(
    "One iteration of Lloyd's algorithm",
    22,
    """Quantise the numbers {x} with the two codewords {codewords}. Assign each number to its
    nearest codeword, then move each codeword to its optimal position. Find the MSE before and after
    the codewords move.""",
    """The nearest codewords are {nearest}, with an MSE of {mse_before}. Each codeword moves to the
    mean of its numbers, so the outputs become {x_hat}, with an MSE of {mse_after}.""",
    seed_key="One round of Lloyd's algorithm",
)
def _sample_lloyd_iteration_problem(rng: Generator) -> Sample:
    low_cluster = sample_fractions_from_choices(rng, "0 1 2 3 4", 3)
    high_cluster = sample_fractions_from_choices(rng, "7 8 9 10 11 12", 2)
    x = np.sort(np.append(low_cluster, high_cluster))[:, None]
    codewords = exact([[3, 8], [4, 7], [4, 9], [5, 8]][rng.integers(4)])  # no x lies midway
    nearest_codewords = codewords[np.abs(x - codewords).argmin(axis=1), None]
    x_hat = codes.conditional_mean(x, nearest_codewords)
    return {"x": x[:, 0], "codewords": codewords}, {
        "nearest": nearest_codewords[:, 0],
        "mse_before": losses.mse(x, nearest_codewords),
        "x_hat": x_hat[:, 0],
        "mse_after": losses.mse(x, x_hat),
    }
