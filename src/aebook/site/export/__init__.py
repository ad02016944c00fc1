"""Exports of the book: notebooks, labs, the wheel and the PDF."""
