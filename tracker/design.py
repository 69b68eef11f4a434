"""An experiment's control, protocol and size gates."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class ProtocolEvent:
    day: float
    name: str


@dataclass(frozen=True)
class SizeGate:
    first_day: float
    last_day: float
    min_diameter_um: float | None = None
    max_diameter_um: float | None = None


@dataclass(frozen=True)
class Design:
    """What `experiment.toml` says."""

    control: str | None = None
    batch: str | None = None
    events: tuple[ProtocolEvent, ...] = ()
    size_gates: tuple[SizeGate, ...] = ()

    @classmethod
    def from_json(cls, text: str) -> "Design":
        stored = json.loads(text)
        return cls(
            stored.get("control"),
            stored.get("batch"),
            tuple(ProtocolEvent(**event) for event in stored.get("events", ())),
            tuple(SizeGate(**gate) for gate in stored.get("size_gates", ())),
        )
