"""An ONNX file, run on CUDA where that works and otherwise quietly on the CPU."""

import contextlib
import ctypes
import hashlib
import io
import os
import sys
from collections.abc import Iterable
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported

import numpy as np
import onnxruntime

from models.arrays import Array
from models.errors import UnsuitableModelError

_ONLY_FATAL_MESSAGES = 4
_FINGERPRINT_LENGTH = 12


def trained_on_metadata(sha256s: Iterable[str]) -> dict[str, str]:
    """A model records which files it has seen, so that `evaluate` can tell."""
    return {"trained_on": " ".join(sorted({sha[:_FINGERPRINT_LENGTH] for sha in sha256s}))}


def probability_of(logits: Array) -> Array:
    """The logistic function, in a form that cannot overflow."""
    probability: Array = 0.5 + 0.5 * np.tanh(logits / 2)
    return probability


class Network:
    def __init__(self, path: Path, task: str | None = None, content: bytes = b"") -> None:
        """`content` is for a network that lies within the file."""
        self.path = path
        source = content or str(path)  # onnxruntime would keep a file's bytes for good
        try:
            content = content or path.read_bytes()
        except OSError as error:
            raise UnsuitableModelError(path, f"cannot be read ({error.strerror})") from error
        self.name = f"{path.stem}@{hashlib.sha256(content).hexdigest()[:16]}"
        onnxruntime.set_default_logger_severity(_ONLY_FATAL_MESSAGES)
        options = onnxruntime.SessionOptions()
        # Pictures run side by side in processes, and idle cores belong to the camera.
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_MESSAGES
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # it prints when it falls back
                self._session = onnxruntime.InferenceSession(source, options, _providers())
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise UnsuitableModelError(path, "is not an ONNX file that can be run") from error
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].type != "tensor(float)":
            raise UnsuitableModelError(path, "does not take exactly one float32 input")
        self._input_name = inputs[0].name
        self.input_shape = [side if isinstance(side, int) else None for side in inputs[0].shape]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.trained_on = frozenset(self.metadata.get("trained_on", "").split())
        if task and self.metadata.get("task") != task:
            raise UnsuitableModelError(path, f"was not trained for {task}")

    def has_seen(self, sha256: str) -> bool:
        return sha256[:_FINGERPRINT_LENGTH] in self.trained_on

    @property
    def device(self) -> str:
        # Only the session knows: the list of available providers names CUDA regardless.
        return "CUDA" if "CUDAExecutionProvider" in self._session.get_providers() else "CPU"

    def run(self, batch: Array) -> Array:
        try:
            output: Array = self._session.run(None, {self._input_name: batch})[0]
        except Exception as error:
            fault = f"fails on an input of shape {batch.shape}"
            raise UnsuitableModelError(self.path, fault) from error
        return output


def _providers() -> list[str]:
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers() and _has_cuda_driver():
        onnxruntime.preload_dlls()  # finds the libraries that the `cuda` extra installs
        return ["CUDAExecutionProvider", "CPUExecutionProvider"]
    return ["CPUExecutionProvider"]


def _has_cuda_driver() -> bool:
    """Asking first spares a PC with no GPU from loading hundreds of megabytes of CUDA code."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
