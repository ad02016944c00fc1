"""SOAP (Vyas et al., arXiv:2409.11321): Adam in the eigenbasis of each layer's gradients."""

from collections.abc import Iterable

import torch
from torch import Tensor

BETA = 0.95  #: the decay of every exponential moving average
BASIS_UPDATE_INTERVAL = 20  #: in steps
#: Eigenvectors with less than this fraction of a layer's squared gradient are not updated, since
#: rounding error would determine them.
DAMPING = 1e-5
#: Each entry of an update is rounded to a multiple of the learning rate divided by this.
QUANTISATION_LEVELS = 64


class Soap(torch.optim.Optimizer):
    """An optimiser for stacks of float64 matrices, each of shape (seeds, inputs, outputs).

    Training at these learning rates is chaotic: a difference in the last bit grows until two runs
    diverge. Each update is therefore quantised, so processors whose gradients differ in the last
    digits apply the same update.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float = 0) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})
        weights = self.param_groups[0]["params"]
        layer_element_counts = [weight.numel() for weight in weights]
        # One flat vector for all the layers makes each of Adam's operations a single call.
        flat_buffers = torch.zeros(4, sum(layer_element_counts)).double()
        self.rotated_gradient, self.first_moment, self.second_moment, self.rotated_update = (
            flat_buffers
        )
        self.layers = list(
            map(
                _LayerState,
                weights,
                self.rotated_gradient.split(layer_element_counts),
                self.first_moment.split(layer_element_counts),
                self.rotated_update.split(layer_element_counts),
                strict=True,
            )
        )
        self.step_count = 0

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        should_update_bases = self.step_count % BASIS_UPDATE_INTERVAL == 0 or self.step_count < 4
        for layer in self.layers:
            layer.accumulate_and_rotate_gradient(should_update_bases)
        self.step_count += 1
        self.first_moment.lerp_(self.rotated_gradient, 1 - BETA)
        self.second_moment.lerp_(self.rotated_gradient.square(), 1 - BETA)
        quantisation_scale = (
            QUANTISATION_LEVELS / (1 - BETA**self.step_count) ** 0.5
        )  # with bias correction
        denominator = self.second_moment.sqrt().add_(1e-8).div_(quantisation_scale)
        torch.div(self.first_moment, denominator, out=self.rotated_update)
        learning_rate, weight_decay = (
            self.param_groups[0]["lr"],
            self.param_groups[0]["weight_decay"],
        )
        for layer in self.layers:
            layer.weight.mul_(1 - learning_rate * weight_decay)
            layer.weight.sub_(
                layer.rotate_update_to_weight_basis().round_(),
                alpha=learning_rate / QUANTISATION_LEVELS,
            )


class _LayerState:
    """A stack of weight matrices, its two eigenbases, and its views of Adam's flat vectors."""

    def __init__(
        self, weight: Tensor, rotated_gradient: Tensor, first_moment: Tensor, rotated_update: Tensor
    ) -> None:
        self.weight = weight
        self.rotated_gradient = rotated_gradient.view_as(weight)
        self.first_moment = first_moment.view_as(weight)
        self.rotated_update = rotated_update.view_as(weight)
        seed_count, row_count, column_count = weight.shape
        self.left_basis = torch.eye(row_count).double().repeat(seed_count, 1, 1)
        self.right_basis = torch.eye(column_count).double().repeat(seed_count, 1, 1)
        self.left_covariance = torch.zeros_like(self.left_basis)
        self.right_covariance = torch.zeros_like(self.right_basis)

    def accumulate_and_rotate_gradient(self, should_update_bases: bool) -> None:
        """Add the gradient to both covariances, and rotate it into the eigenbases."""
        gradient = self.weight.grad
        assert gradient is not None
        self.left_covariance.baddbmm_(gradient, gradient.mT, beta=BETA)
        self.right_covariance.baddbmm_(gradient.mT, gradient, beta=BETA)
        if should_update_bases:
            unrotated_moment = self.left_basis @ self.first_moment @ self.right_basis.mT
            self.left_basis = _refine_eigenbasis(self.left_basis, self.left_covariance)
            self.right_basis = _refine_eigenbasis(self.right_basis, self.right_covariance)
            self.first_moment.copy_(self.left_basis.mT @ unrotated_moment @ self.right_basis)
        torch.bmm(self.left_basis.mT.bmm(gradient), self.right_basis, out=self.rotated_gradient)

    def rotate_update_to_weight_basis(self) -> Tensor:
        """Return Adam's update, rotated back to the coordinates of the weights."""
        return self.left_basis.bmm(self.rotated_update).bmm(self.right_basis.mT)


def _refine_eigenbasis(basis: Tensor, covariance: Tensor) -> Tensor:
    """Return ``basis`` after one orthogonal iteration on ``covariance``."""
    trace = covariance.diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None]
    return torch.linalg.qr(covariance @ basis + (DAMPING * trace + 1e-100) * basis).Q
