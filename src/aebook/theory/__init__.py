"""The mathematics, in exact fractions or NumPy. Nothing here imports torch."""
