"""The units that vibration comes in."""

from .errors import BadSignal

# To m/s² or m/s. The empty unit is undeclared: counts, volts or anything else.
TO_SI = {"": 1.0, "g": 9.80665, "m/s2": 1.0, "mm/s": 1e-3, "in/s": 0.0254}
VELOCITY_UNITS = ("mm/s", "in/s")

_SPELLINGS = {"gs": "g", "g's": "g", "m/s/s": "m/s2", "m/sec2": "m/s2", "ms-2": "m/s2"}
_SPELLINGS |= {"mm/sec": "mm/s", "in/sec": "in/s", "ips": "in/s"}


def find_unit(text: str) -> str | None:
    """The unit that `text` spells, or None if it is not a unit of vibration.

    >>> find_unit("m/s²"), find_unit("IPS"), find_unit("volts")
    ('m/s2', 'in/s', None)
    """
    plain = text.lower().replace("²", "2").translate(str.maketrans("", "", " ^*"))
    return plain if plain in TO_SI else _SPELLINGS.get(plain)


def parse_unit(text: str) -> str:
    unit = find_unit(text)
    if unit is None:
        raise BadSignal(f"unit {text!r} is not one of g, m/s2, mm/s, in/s")
    return unit
