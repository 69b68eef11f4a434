"""The one training loop."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from models.training.batches import Batch

CHECKPOINT_EVERY = 500


@dataclass(frozen=True)
class Recipe:
    steps: int
    learning_rate: float
    weight_decay: float = 0.02
    dice_weight: float = 1.0
    """Of the Dice loss, beside a weight of 1 for the cross-entropy."""


def loss_of(logits: Tensor, truth: Tensor, dice_weight: float) -> Tensor:
    if logits.shape != truth.shape:
        logits = functional.interpolate(logits, size=truth.shape[2:], mode="bilinear")
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, truth)
    if not dice_weight:
        return cross_entropy
    predicted, truth = logits.sigmoid().flatten(2).flatten(0, 1), truth.flatten(2).flatten(0, 1)
    # The constant keeps an empty picture's loss finite.
    dice = (2 * (predicted * truth).sum(1) + 20) / (predicted.sum(1) + truth.sum(1) + 20)
    return cross_entropy + dice_weight * (1 - dice.mean())


def _warm_up_then_decay(steps: int) -> Callable[[int], float]:
    warm_up = min(200, steps // 10 + 1)
    return lambda step: min((step + 1) / warm_up, 0.505 + 0.495 * math.cos(math.pi * step / steps))


def fit(
    network: nn.Module, batches: Iterator[Batch], recipe: Recipe, checkpoint: Path | None = None
) -> None:
    """Trains in place, on CUDA where there is one, and resumes from `checkpoint` if it exists."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device).train()
    for weights in network.parameters():
        if weights.ndim == 4:  # oneDNN is much faster with channels last
            weights.data = weights.data.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    is_quick_in_16_bits = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    done = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    pace = _warm_up_then_decay(recipe.steps)
    progress = tqdm(range(done, recipe.steps), "Training", unit="step", mininterval=1)
    recent_loss = 0.0
    for step, (pictures, truth) in zip(progress, batches, strict=False):
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * pace(step)
        with torch.autocast(device, torch.bfloat16, enabled=is_quick_in_16_bits):
            logits = network(pictures.to(device))
        loss = loss_of(logits.float(), truth.to(device), recipe.dice_weight)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 2.0 * max(1, recipe.dice_weight))
        optimiser.step()
        recent_loss += (loss.item() - recent_loss) / min(step - done + 1, 100)
        progress.set_postfix(loss=f"{recent_loss:.3f}", refresh=False)
        if checkpoint and ((step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == recipe.steps):
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "steps": step + 1}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    network.cpu().eval()
