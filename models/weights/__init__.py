"""The shipped model. Finding it imports nothing heavy."""

from pathlib import Path

SHIPPED_MODEL = Path(__file__).with_name("organoid.onnx")
BACKBONE = Path(__file__).with_name("backbone.onnx")
