"""An encoder as one safetensors file."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ...signals import JudderError
from ..devices import pick_device
from .encoder import Encoder, SpectralEncoder

FORMAT = 1


def load_encoder(path: Path | None = None, device: str = "auto") -> Encoder:
    """With no path, the default, which needs no training."""
    target = pick_device(device)
    if path is None:
        return SpectralEncoder(device=target)
    try:
        with safe_open(path, "np") as file:
            facts = file.metadata() or {}
            if int(facts["judder_format"]) > FORMAT:
                raise JudderError(f"{path.name} is from a newer Judder: upgrade to use it")
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        encoder = encoder_class(facts["kind"])(weights, target)
    except OSError:
        raise JudderError(f"cannot open the encoder file {path}") from None
    except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError):
        raise JudderError(f"{path.name} is not an encoder that `judder train` wrote") from None
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise JudderError(f"{path.name} has weights that are not numbers")
    return encoder


def save_encoder(encoder: Encoder, path: Path, **facts: str) -> None:
    weights = {name: np.array(values, order="C") for name, values in encoder.weights.items()}
    path.write_bytes(save(weights, {"judder_format": str(FORMAT), "kind": encoder.kind, **facts}))


def encoder_class(kind: str) -> type[Encoder]:
    if kind == SpectralEncoder.kind:
        return SpectralEncoder
    from .cnn import CnnEncoder  # it brings torch

    return {CnnEncoder.kind: CnnEncoder}[kind]
