"""The naming stage: what the fleet calls the windows that are outside the gate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...embedding.shot import Shot
from ...registry.decisions.knowledge import Knowledge
from ...registry.decisions.records import Prototype, Setup
from ...registry.faults.prototypes import fit_prototype
from ...registry.faults.recognition import Recogniser
from ..gate.judging import Judgement

if TYPE_CHECKING:
    from ...embedding.encoders.encoder import Encoder


class Namer:
    """An encoder and one version of the faults."""

    def __init__(self, encoder: "Encoder", knowledge: Knowledge, setup: Setup) -> None:
        self._encoder, self._setup = encoder, setup
        self._recogniser = Recogniser(knowledge, setup.metric, encoder.device.gpu)
        self.device = self._recogniser.device

    def is_current(self, knowledge: Knowledge) -> bool:
        return knowledge.setup == self._setup and self._recogniser.is_current(knowledge)

    def name(self, judgements: Sequence[Judgement]) -> list[Judgement]:
        """The same, with a match for each one outside the gate."""
        named = list(judgements)
        outside = [place for place, j in enumerate(named) if j.score and j.score > 1]
        matches = self._recogniser.match([named[p].shot() for p in outside], self._encoder.embed)
        for place, match in zip(outside, matches, strict=True):
            named[place] = replace(named[place], match=match)
        return named

    def appearance(self, shots: Sequence[Shot]) -> Prototype:
        """The prototype that they would make, by which alike alerts are grouped."""
        return fit_prototype("", shots, self._encoder.embed(shots), self._setup)
