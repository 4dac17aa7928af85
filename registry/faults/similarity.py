"""How alike two deviations are, on one machine and across machines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...embedding.features import SCHEMAS, Schema
from ...embedding.shot import Shot
from ...signals import Array
from ...signals.arrays import mean_of_known
from ...signals.machine.causes import BEARING_CAUSES, CAUSES
from ..decisions.records import Metric, Prototype

BEARING_TONE_DB = 5.0
SHAFT_TONE_DB = 4.0
# Few shaft orders carry a fault, so unlike faults overlap more there than in the envelope.
SAME_BEARING_TONES, SAME_SHAFT_TONES = 0.8, 0.95
LIKELY, SAME_CAUSES = 0.4, 0.2  # a cause's confidence, to count; and how far apart those may be
OTHER_TONES = 0.1  # so far short of that, they are another fault's
OTHER_MACHINE_DB, OTHER_SPEED = 3.0, 0.1
_OF_BEARINGS = np.isin(CAUSES, BEARING_CAUSES)
_COLUMNS = ("vector", "signature", "background", "shaft_hz", "causes")


@dataclass
class Appearances:
    """Shots or prototypes of one schema, as arrays that broadcast against each other."""

    schema: Schema
    vector: Array
    signature: Array
    background: Array
    shaft_hz: Array
    causes: Array

    @classmethod
    def of_shots(cls, shots: Sequence[Shot], vectors: Array) -> "Appearances":
        schema = shots[0].schema
        return cls(
            schema,
            vectors,
            signatures(np.array([shot.deviation for shot in shots]), schema),
            np.array([shot.healthy[schema.bands] for shot in shots]),
            np.array([shot.shaft_hz for shot in shots]),
            np.array([shot.causes for shot in shots]),
        )

    @classmethod
    def of_prototypes(cls, prototypes: Sequence[Prototype]) -> "Appearances":
        columns = (np.array([getattr(p, name) for p in prototypes]) for name in _COLUMNS)
        return cls(SCHEMAS[prototypes[0].kind], *columns)

    def __getitem__(self, rows: Any) -> "Appearances":
        return Appearances(self.schema, *(getattr(self, name)[rows] for name in _COLUMNS))

    def machines_apart(self, other: "Appearances") -> Array:
        """How much the healthy spectra behind the two differ in shape, in dB."""
        difference = self.background - other.background
        shape = difference - mean_of_known(difference, -1)[..., None]
        return np.sqrt(mean_of_known(shape**2, -1))

    def elsewhere(self, other: "Appearances", machines_apart: Array | None = None) -> Array:
        """Seen on a different machine, or at another speed: the spectra need not agree."""
        apart = self.machines_apart(other) if machines_apart is None else machines_apart
        other_speed = np.abs(np.log(self.shaft_hz / other.shaft_hz)) > OTHER_SPEED
        return (apart > OTHER_MACHINE_DB) | other_speed

    def tones_match(self, other: "Appearances") -> Array:
        """At least 0 for the same tones, below that for others, and NaN if either has none."""
        on_shaft = other.signature[..., : len(self.schema.shaft_orders)].any(-1)
        needed = np.where(on_shaft, SAME_SHAFT_TONES, SAME_BEARING_TONES)
        both = self.signature.any(-1) & other.signature.any(-1)
        return np.where(both, np.vecdot(self.signature, other.signature) - needed, np.nan)

    def causes_match(self, other: "Appearances", spoken_of: Array | bool = False) -> Array:
        """At least 0 for the same causes, below that for others, and NaN if either has none.

        A bearing's parts are told apart surely. The other causes are easily taken for each other,
        so they count only if the other's name has `spoken_of` them.
        """
        trusted = (other.causes >= LIKELY) & (_OF_BEARINGS | spoken_of)
        both = (self.causes >= LIKELY).any(-1) & trusted.any(-1)
        return np.where(both, SAME_CAUSES - self.causes_apart(other), np.nan)

    def causes_apart(self, other: "Appearances") -> Array:
        """0 for the same causes, or none on either side; a half if only one has any; 1 for others.

        They are measured at each machine's own frequencies, so they carry to any bearing or speed.
        """
        return ((leading_causes(self.causes) - leading_causes(other.causes)) ** 2).sum(-1) / 2

    @property
    def travelling(self) -> Array:
        """All that does not depend on the machine, as one vector."""
        return np.hstack([self.signature, leading_causes(self.causes)])


def leading_causes(causes: Array) -> Array:
    """The confidences as a unit vector, or zeros. A damaged bearing shakes the shaft as well, so
    beside one the other causes do not count."""
    likely = causes * (causes >= LIKELY)
    likely *= _OF_BEARINGS | ~(likely * _OF_BEARINGS).any(-1, keepdims=True)
    return likely / (np.linalg.norm(likely, axis=-1, keepdims=True) + 1e-12)


def distance(shots: Array, prototypes: Array, metric: Metric) -> Array:
    """0 for the same, about 1 for unrelated, over the features that both have."""
    known = np.isfinite(shots + prototypes)
    shots, prototypes = np.where(known, shots, 0), np.where(known, prototypes, 0)
    both, own, other = (
        np.vecdot(shots, prototypes),
        np.vecdot(shots, shots),
        np.vecdot(prototypes, prototypes),
    )
    if metric == "cosine":
        return 1 - both / np.sqrt(own * other + 1e-12)
    return (own + other - 2 * both + 1e-12) / (2 * own + 1e-12)


def signatures(deviations: Array, schema: Schema) -> Array:
    """The part of each deviation that does not depend on the machine, as a unit vector or zeros.

    That is bearing tones in the envelope if there are any. Otherwise it is shaft harmonics,
    provided that they rose alone.
    """
    tones = np.fmax(deviations[:, schema.envelope] - 1, 0) * schema.between_orders
    bearing = tones.max(1, keepdims=True, initial=0) > BEARING_TONE_DB - 1
    harmonics = np.fmax(deviations[:, schema.orders] - SHAFT_TONE_DB, 0)
    risen = mean_of_known(np.heaviside(deviations[:, schema.bands] - SHAFT_TONE_DB, 0), 1)[:, None]
    shaft = ~bearing & (risen < 0.25) & (harmonics.max(1, keepdims=True, initial=0) > SHAFT_TONE_DB)
    signature = np.hstack([harmonics * shaft, tones * bearing])
    return signature / (np.linalg.norm(signature, axis=1, keepdims=True) + 1e-12)
