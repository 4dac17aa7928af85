"""Where arrays are worked on.

Front ends are written once, in the spellings that NumPy and torch share. A device supplies the
library, and the few operations that the two spell differently.
"""

import ctypes
import sys

from ...signals import JudderError
from .cpu import CPU, Device, Tensor

__all__ = ["CPU", "Device", "Tensor", "pick_device"]


def pick_device(name: str = "auto") -> Device:
    """
    >>> pick_device("cpu")
    Device(name='cpu')
    """
    if name == "cpu" or (name == "auto" and not _has_cuda_driver()):
        return CPU
    kind, _, number = name.partition(":")
    if name != "auto" and (kind != "cuda" or not (number or "0").isdigit()):
        raise JudderError(f"device {name!r} is not auto, cpu, cuda or cuda:N")
    import torch

    from .cuda import TorchDevice

    if name == "auto":
        return TorchDevice("cuda") if torch.cuda.is_available() else CPU
    if int(number or 0) >= torch.cuda.device_count():
        raise JudderError(f"torch finds no CUDA device {name!r}; use --device cpu or auto")
    return TorchDevice(name)


def _has_cuda_driver() -> bool:
    """Without one, torch need not be imported to be asked."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
