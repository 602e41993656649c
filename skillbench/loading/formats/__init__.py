"""The forms in which people write evals."""
