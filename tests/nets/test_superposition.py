import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from aebook.nets.superposition import (
    Classifier,
    Toy,
    compute_classification_loss,
    weighted_sse,
)

X = np.random.default_rng(0).random((7, 5))


def test_toy_and_weighted_sse_match_definition():
    model, feature_importances = Toy(5, 2, range(3)), np.arange(5.0)
    model.output_bias.data -= 0.05
    expected_reconstructions = np.array(
        [[np.maximum(E.T @ E @ x - 0.05, 0) for x in X] for E in model.matrices()[0]]
    )
    assert model.reconstruct(X) == pytest.approx(expected_reconstructions)
    x = model.tensor(X)
    expected_losses = np.einsum(
        "snd,d->s", (expected_reconstructions - X) ** 2, feature_importances
    ) / len(X)
    assert weighted_sse(feature_importances)(model, x, x).tolist() == pytest.approx(expected_losses)


def test_compute_classification_loss_matches_scikit_learn():
    model, labels = Classifier(5, 4, 3, range(2)), np.arange(7) % 3
    labelled_rows = model.tensor(np.column_stack([X, labels])).expand(2, -1, -1)
    expected_losses = [log_loss(labels, softmax(logits, axis=1)) for logits in model.reconstruct(X)]
    assert compute_classification_loss(
        model, labelled_rows, labelled_rows
    ).tolist() == pytest.approx(expected_losses)
    assert model.codes(X).min() == 0
