"""The Fashion-MNIST subset, its licence, and the recipe that makes it."""
