"""Metrics, cross-validation and input validation for any model. None of them needs torch."""
