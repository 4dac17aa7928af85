"""Motors' ids that have been through a spreadsheet, which turns some into numbers and dates."""

import re
from collections import defaultdict
from collections.abc import Set
from decimal import ROUND_DOWN, Context, Decimal

from ...signals import JudderError

EXACT = "'"
_KEPT_DIGITS = Context(prec=15, rounding=ROUND_DOWN)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
# As a spreadsheet writes them. It writes no leading zeros, so `0042` is as a person typed it.
_DECIMAL = re.compile(r"-?(0|[1-9]\d*)([.,]\d+)?", re.ASCII)
_EXPONENT = re.compile(r"-?\d([.,]\d+)?[eE][+-]\d{2,3}", re.ASCII)
_MONTH = "(Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sept?|O[ck]t|Nov|De[cz]|Mai|Mrz|Mär)"
_DATE = re.compile(
    rf"\d\d?(-|\. ?){_MONTH}([- ]\d+)?|{_MONTH}-\d\d|\d\d?/\d\d?/\d\d"
    r"|(\d\d?[-./]\d\d?[-./](19|20)\d\d|(19|20)\d\d[-/]\d\d?[-/]\d\d?)( [\d:]+)?"
)


class MotorIds:
    """Finds the motor that a cell means, given the fleet's ids and those that the sheet lists."""

    def __init__(self, known: Set[str], listed: Set[str]) -> None:
        self._known = known
        # An id that the sheet has intact is not also there in another form.
        self._missing: dict[Decimal, list[str]] = defaultdict(list)
        for motor in sorted(known - {cell.removeprefix(EXACT) for cell in listed}):
            if _NUMBER.fullmatch(motor):
                self._missing[_KEPT_DIGITS.plus(_value(motor))].append(motor)

    def meant_by(self, cell: str) -> str:
        """Refuses where it is not certain."""
        if cell.startswith(EXACT) and cell not in self._known:
            return cell.removeprefix(EXACT)
        if _DATE.fullmatch(cell) and cell not in self._known:
            raise _in_doubt(cell, "date", [])
        if not (_DECIMAL.fullmatch(cell) or _EXPONENT.fullmatch(cell)):
            return cell
        sources = self._missing.get(_KEPT_DIGITS.plus(_value(cell)), [])
        if not sources and (cell in self._known or not _EXPONENT.fullmatch(cell)):
            return cell
        # `1.10` may be 1.1 shown with two decimals, or a new motor.
        padded = re.search(r"[.,]\d*0$", cell)
        if [_value(motor) for motor in sources] != [_value(cell)] or padded or cell in self._known:
            raise _in_doubt(cell, "number", sources)
        return sources[0]


def _value(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))


def _in_doubt(cell: str, kind: str, sources: list[str]) -> JudderError:
    source = " or ".join(map(repr, sources[:5])) or "an id"
    return JudderError(
        f"a spreadsheet may have turned {source} into the {kind} {cell!r}: open the file with "
        f"the motor column as text, or write {EXACT}{cell} if that is the id"
    )
