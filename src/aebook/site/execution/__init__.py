"""Executes chapters and caches their outputs."""
