"""Every method that can be compared, behind one interface."""

from . import russell_wang, saboo_subramanian
from .base import Base, Method
from .default import Default
from .minirocket import MiniRocket

METHODS: dict[str, type[Method]] = {
    "default": Default,
    "fspn": russell_wang.Fspn,
    "static": russell_wang.Static,
    "fine-tune": russell_wang.FineTune,
    "ewc": russell_wang.Ewc,
    "single-model": saboo_subramanian.SingleModel,
    "cosine": saboo_subramanian.Cosine,
    "self-supervised": saboo_subramanian.SelfSupervised,
    "ensemble": saboo_subramanian.Ensemble,
    "sme": saboo_subramanian.Sme,
    "divergence": saboo_subramanian.Divergence,
    "minirocket": MiniRocket,
}

__all__ = ["METHODS", "Base", "Method"]
