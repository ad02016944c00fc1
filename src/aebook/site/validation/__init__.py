"""Substitutes a chapter's results into its prose, and reports where the two disagree."""
