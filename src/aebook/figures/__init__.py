"""The plotting kit and the book's figures. A plot function takes results and computes none."""

from aebook.figures.display import show

__all__ = ["show"]
