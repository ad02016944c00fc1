"""Autoencoders in torch, their shared trainer, model selection and the estimator."""
