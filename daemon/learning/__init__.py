"""Scoring and training on a lab's own pictures."""
