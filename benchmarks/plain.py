"""The benchmark's baseline: a carefully trained MLP autoencoder in plain torch."""

from copy import deepcopy

import numpy as np
import torch
from torch import nn

STEP_COUNT = 3000


def build_mlp(input_size, output_size):
    return nn.Sequential(
        nn.Linear(input_size, 128),
        nn.SiLU(),
        nn.Linear(128, 128),
        nn.SiLU(),
        nn.Linear(128, output_size),
    )


def fit_plain_network(x, m, seed):
    """Train on 7/8 of ``x``, and return the reconstruction function of the best checkpoint."""
    torch.manual_seed(seed)
    column_means, data_std = x.mean(axis=0), np.sqrt(x.var(axis=0).mean())
    standardised_rows = torch.tensor((x - column_means) / data_std).float()[torch.randperm(len(x))]
    validation_rows, training_rows = standardised_rows.tensor_split([len(x) // 8])
    model = nn.Sequential(build_mlp(x.shape[1], m), build_mlp(m, x.shape[1]))
    optimiser = torch.optim.Adam(model.parameters())
    rate_scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=STEP_COUNT)
    best_loss, best_model = np.inf, model
    for step in range(1, STEP_COUNT + 1):
        batch = training_rows[torch.randint(len(training_rows), (128,))]
        optimiser.zero_grad()
        nn.functional.mse_loss(model(batch), batch).backward()
        optimiser.step()
        rate_scheduler.step()
        if step % 100 == 0:
            with torch.no_grad():
                validation_loss = nn.functional.mse_loss(model(validation_rows), validation_rows)
            if validation_loss < best_loss:
                best_loss, best_model = validation_loss, deepcopy(model)

    def reconstruct(test_rows):
        reconstruction = best_model(torch.tensor((test_rows - column_means) / data_std).float())
        return reconstruction.detach().numpy() * data_std + column_means

    return reconstruct
