"""PyTorch to ONNX, and back again for fine-tuning."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from models.errors import UnsuitableModelError
from models.runtime import Network


def export(
    network: nn.Module,
    example: Tensor,
    path: Path,
    metadata: Mapping[str, str],
    free_axes: Sequence[int] = (),
    fold: bool = False,
) -> float:
    """Writes `path`, and returns the largest difference from PyTorch's logits on `example`."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # Unfolded, the weights keep their names and the file can be trained further.
        # onnxruntime folds them as it loads.
        torch.onnx.export(
            network.eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=["picture"],
            output_names=["logits"],
            dynamic_axes={"picture": {axis: f"side_{axis}" for axis in free_axes}},
            do_constant_folding=fold,
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, dict(metadata))
    for node in model.graph.node:
        node.ClearField("doc_string")  # stack traces, with the paths of this computer
    onnx.save(model, path)
    with torch.no_grad():
        expected = network(example).numpy()
    difference = float(np.abs(Network(path).run(example.numpy()) - expected).max())
    if not difference < 1e-2 * max(1.0, float(np.abs(expected).max())):
        path.unlink()
        raise UnsuitableModelError(path, f"differed from PyTorch by {difference:.3g}")
    return difference


def load_exported(network: nn.Module, path: Path, content: bytes = b"") -> None:
    """`content` is for a network that lies within the file."""
    graph = onnx.load_from_string(content or path.read_bytes()).graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:  # equal tensors are stored once
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    wanted = [name for name in network.state_dict() if not name.endswith("num_batches_tracked")]
    if not stored.keys() >= set(wanted):
        raise UnsuitableModelError(path, "has another architecture and cannot be fine-tuned")
    network.load_state_dict({name: torch.tensor(stored[name]) for name in wanted}, strict=False)
