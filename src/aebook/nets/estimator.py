"""The book's autoencoder as a scikit-learn transformer."""

import warnings
from importlib.metadata import version
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from aebook.evaluation import alarms
from aebook.evaluation.errors import apply_in_batches, sse_of
from aebook.evaluation.input_validation import validate_table
from aebook.evaluation.parameter_validation import check_integer_at_least
from aebook.nets import fitting
from aebook.theory import losses
from aebook.theory.arrays import Array


class Autoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An autoencoder with built-in model selection among PCA and two network architectures.

    The networks train while their validation loss keeps falling. The best is selected if it is
    significantly better than PCA. The loss is squared error in the data's units, so columns of
    large scale dominate. Put a ``StandardScaler`` before it to weight the columns equally.

    :param code_size: the dimension of the code.
    :param linear: keep the encoder and decoder affine. The optimal such model needs no training.
    :param noise: train to remove Gaussian noise of this standard deviation, in the data's units.
    :param steps: train each architecture for one round of this many batches. By default there are
        up to three rounds, of a few hundred batches or more.
    :param float64: train in double precision, which reproduces more digits. On up to 32 columns
        that is always done.
    :param progress: show a bar on standard error once training has run for two seconds.
    :param random_state: a seed, a NumPy generator, or ``None`` for a fresh seed at each fit.

    After ``fit``, ``winner_`` names the selected model, and ``kept_step_`` is its number of
    training steps. They are ``"PCA"`` and 0 if no network was significantly better than PCA (with
    ``noise``, than the optimal linear denoiser of that code size). ``history_`` gives each
    network's validation loss after each round, as a fraction of PCA's.

    >>> t = np.linspace(-1, 1, 200)
    >>> X = np.stack([t, t**2], axis=1)
    >>> model = Autoencoder(code_size=1, progress=False).fit(X)
    >>> model.transform(X).shape
    (200, 1)
    >>> -model.score(X) < 0.001
    True
    """

    def __init__(
        self,
        code_size: int = 2,
        *,
        linear: bool = False,
        noise: float = 0.0,
        steps: int | None = None,
        float64: bool = False,
        progress: bool = True,
        random_state: int | np.random.Generator | np.random.RandomState | None = 0,
    ) -> None:
        self.code_size = code_size
        self.linear = linear
        self.noise = noise
        self.steps = steps
        self.float64 = float64
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Fit the model to the rows of a table.

        :param X: an array, list, DataFrame or sparse matrix of numbers, shape (n, d).
        :param y: is ignored.
        :param groups: a label for each row, such as its patient, shape (n,). Rows with one label
            stay on one side of the validation split. By default a group is a row with its
            duplicates and near-duplicates.
        """
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.Generator | np.random.RandomState):
            seed = int.from_bytes((seed or np.random.default_rng()).bytes(4))
        check_integer_at_least("random_state", seed, minimum=0)
        fitted = fitting.fit(
            X,
            self.code_size,
            [seed],
            groups=groups,
            linear=self.linear,
            noise=self.noise,
            steps=self.steps,
            float64=self.float64,
            progress=self.progress,
        )
        validate_data(self, X, skip_check_array=True)  # records the columns and their names
        self.fitted_ = fitted
        self.winner_, self.kept_step_ = fitted.winner[0], int(fitted.kept_step[0])
        self.history_ = fitted.history[0]
        self._n_features_out = self.code_size
        return self

    def transform(self, X: Any) -> Array:
        """Return the codes, shape (n, code_size), of the rows of ``X``, shape (n, d)."""
        x = self._validate_input(X)
        return apply_in_batches(self.fitted_.encode, x, axis=1)[0]

    def inverse_transform(self, X: Any) -> Array:
        """Return the rows, shape (n, d), decoded from the codes ``X``, shape (n, code_size)."""
        check_is_fitted(self, "fitted_")
        return apply_in_batches(
            self.fitted_.decode, validate_table(X, self._n_features_out), axis=1
        )[0]

    def score(self, X: Any, y: Any = None) -> float:
        """Return the negative MSE of reconstructing ``X``, shape (n, d). ``y`` is ignored.

        Higher is better. A larger code nearly always scores higher, so this cannot choose
        ``code_size``.
        """
        return float(self.score_samples(X).mean())

    def score_samples(self, X: Any) -> Array:
        """Return the negative MSE, shape (n,), of each row of ``X``. Lower is more anomalous."""
        x = self._validate_input(X)
        return -sse_of(self.fitted_.reconstruct, x)[0] / x.shape[1]

    def column_errors(self, X: Any) -> Array:
        """Return the squared error of each entry of ``X``, shape (n, d), to locate an anomaly."""
        x = self._validate_input(X)
        return losses.errors(x, apply_in_batches(self.fitted_.reconstruct, x, axis=1)[0]) ** 2

    def threshold(self, X: Any, false_alarms: float = 0.05) -> float:
        """Return the value of ``score_samples`` below which a row should be flagged.

        :param X: normal rows that ``fit`` has not seen, shape (n, d).
        :param false_alarms: the maximum probability of flagging a new row like these.
        """
        return -alarms.threshold(-self.score_samples(X), false_alarms)

    def _validate_input(self, X: Any) -> Array:
        check_is_fitted(self, "fitted_")
        x = validate_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return x

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    # scikit-learn stamps only its own estimators with a version.
    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_aebook_version": version("aebook")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        saved_version, current_version = state.pop("_aebook_version", "1.0.0"), version("aebook")
        if saved_version != current_version:
            warnings.warn(
                f"this {type(self).__name__} was saved by aebook {saved_version}, and this is "
                f"{current_version}. It may fail or give wrong codes; fit it again, or install "
                f"aebook {saved_version}",
                stacklevel=2,
            )
        super().__setstate__(state)
