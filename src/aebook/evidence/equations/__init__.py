"""Parse a formula from its TeX, and evaluate it on the instances that a cell gives."""
