"""Reads a numeric literal as any common language writes it, and writes another value in the same style."""

import math
import re
from dataclasses import dataclass

_DIGITS = r"[0-9](?:[_']?[0-9])*+"
_HEX_DIGITS = r"[0-9a-fA-F](?:[_']?[0-9a-fA-F])*+"
_HEX_FLOAT = rf"0[xX]{_HEX_DIGITS}(?:\.[0-9a-fA-F]*+)?[pP][-+]?[0-9]++"
_PREFIXED = rf"0[xX]_?{_HEX_DIGITS}|0[bB]_?[01](?:[_']?[01])*+|0[oO]_?[0-7](?:[_']?[0-7])*+"
_SIZED = r"(?:[iuf](?:8|16|32|64|128)|[iu]size)\b"
_EXPONENT = rf"(?!{_SIZED})[eEdDf][-+]?{_DIGITS}"  # Fortran writes 1d-3, and Julia 1f-3
_DECIMAL = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:{_EXPONENT})?"
_SUFFIX = rf"_?{_SIZED}|_[A-Za-z]\w*+|[uUlLzZ]{{1,3}}|[fFdDmMnjJ]"

UNSIGNED = rf"(?:{_HEX_FLOAT}|{_PREFIXED}|{_DECIMAL})(?:{_SUFFIX})?"
"""The pattern of a literal without its sign. It has no groups, so that other patterns can include it."""
SIGNED = rf"[-+]?{UNSIGNED}"

_PARTS = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<hex_float>{_HEX_FLOAT})|(?P<prefixed>{_PREFIXED})|(?P<decimal>{_DECIMAL}))"
    rf"(?P<suffix>{_SUFFIX})?"
)
_LONGEST = 100
_LARGEST = 1e300


@dataclass(frozen=True)
class Numeral:
    """A number as a source writes it."""

    value: float
    """An `int` if the literal is of an integer type."""
    prefix: str = ""
    """The base, as in `0x`."""
    separator: str = ""
    """The character between groups of digits, as in `1_000`."""
    exponent: str = ""
    """The exponent's letter if it sets the type, as in Fortran's `1d0`."""
    suffix: str = ""

    @property
    def is_integer(self) -> bool:
        return isinstance(self.value, int)

    @property
    def must_stay_integer(self) -> bool:
        """Whether the style cannot hold a fraction, as `0x10` and `10L` cannot."""
        return self.is_integer and bool(self.prefix or self.suffix)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value of the type that the suffix names."""
        if sized := re.fullmatch(r"_?([iu])(\d+)", self.suffix):
            count = 2 ** int(sized[2])
            return (0, count - 1) if sized[1] == "u" else (-count // 2, count // 2 - 1)
        if re.fullmatch(r"_?usize|[lLzZ]*[uU][lLzZ]*", self.suffix):
            return 0, math.inf
        return -math.inf, math.inf

    def write(self, value: float) -> str:
        """Returns `value` as a literal in this one's style."""
        if isinstance(value, int) and self.prefix:
            digits = format(abs(value), {"x": "X", "b": "b", "o": "o"}[self.prefix[1].lower()])
            sign = "-" if value < 0 else ""
            return f"{sign}{self.prefix}{digits}{self.suffix}"
        if isinstance(value, int):
            return f"{value:_}".replace("_", self.separator) + self.suffix
        digits, _, power = repr(value).partition("e")
        if "." not in digits:  # YAML and Erlang do not read 1e-05 as a number
            digits += ".0"
        if power or self.exponent:
            digits += (self.exponent or "e") + (power or "0")
        return digits + self.suffix


def read_numeral(text: str) -> Numeral | None:
    """Returns the number that `text` spells, or None if it spells none, or one too large to compute with."""
    parts = _PARTS.fullmatch(text) if len(text) <= _LONGEST else None
    if not parts:
        return None
    written = parts["hex_float"] or parts["prefixed"] or parts["decimal"]
    digits, suffix = parts["sign"] + re.sub("[_']", "", written), parts["suffix"] or ""
    if parts["prefixed"]:
        return Numeral(int(digits, 0), prefix=written[:2], suffix=suffix)
    if parts["hex_float"]:
        try:
            numeral = Numeral(float.fromhex(digits), suffix=suffix)
        except OverflowError:
            return None
    elif digits.lstrip("+-").isdigit() and not re.fullmatch(r"_?f\d+|[fFdDmMjJ]", suffix):
        separator = next((character for character in "_'" if character in written), "")
        numeral = Numeral(int(digits), separator=separator, suffix=suffix)
    else:
        exponent = next((letter for letter in "dDf" if letter in digits), "")
        numeral = Numeral(float(re.sub("[dDf]", "e", digits)), exponent=exponent, suffix=suffix)
    return numeral if abs(numeral.value) < _LARGEST else None
