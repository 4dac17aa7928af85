"""Records to bytes: MessagePack, with arrays as (type, shape, raw bytes)."""

from functools import cache
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _unpack_array(_: type, packed: Any) -> Any:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_unpack_array)


encode = msgspec.msgpack.Encoder(enc_hook=_pack_array).encode


def decode(data: bytes, kind: type[T]) -> T:
    return _decoder(kind).decode(data)  # type: ignore[arg-type]
