"""Penalties on the Jacobians of a linear autoencoder, which are the same at every input."""

from aebook.nets.training import Penalty


def make_reconstruction_jacobian_penalty(gamma: float) -> Penalty:
    """Return the penalty γ‖DE‖² on the Jacobian of the reconstruction."""
    return lambda model, x: gamma * (model.D @ model.E).square().sum(dim=(-2, -1))


def make_encoder_jacobian_penalty(gamma: float) -> Penalty:
    """Return the penalty γ‖E‖² on the Jacobian of the code."""
    return lambda model, x: gamma * model.E.square().sum(dim=(-2, -1))
