"""glibc gives large buffers back to the kernel, and then faults them in again for each batch."""

import ctypes
import platform

# mallopt's parameters, by the variables that set the same.
_PARAMETERS = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_THRESHOLD_": -3, "MALLOC_ARENA_MAX": -8}
# One arena, since those of other threads are trimmed whatever the threshold says.
KEEP_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": 2**28,
    "MALLOC_MMAP_THRESHOLD_": 2**25,
    "MALLOC_ARENA_MAX": 1,
}


def keep_memory() -> None:
    """Call it before any thread starts."""
    if platform.libc_ver()[0] == "glibc":
        for name, value in KEEP_MEMORY.items():
            ctypes.CDLL(None).mallopt(_PARAMETERS[name], value)
