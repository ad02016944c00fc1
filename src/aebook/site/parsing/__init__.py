"""Parses chapter sources into cells, blocks, roles and formulas."""
