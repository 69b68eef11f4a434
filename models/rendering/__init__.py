"""Synthetic brightfield pictures with known outlines, for training, the demo and tests."""
