"""Autoencoders and Nonlinear Representations: the package that the book runs."""

# These import torch, which is slow to load and which aebook.theory does not need.
lazy from aebook.comparing.comparison import compare
lazy from aebook.migration import migrate_pickle
lazy from aebook.nets.estimator import Autoencoder

__all__ = ["Autoencoder", "compare", "migrate_pickle"]
