"""Sets of possible signs, as bit masks, and their arithmetic."""

from itertools import product

NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NONPOSITIVE = NEGATIVE | ZERO
NONNEGATIVE = POSITIVE | ZERO
NONZERO = NEGATIVE | POSITIVE
ANY = NEGATIVE | ZERO | POSITIVE

_SAMPLES = {NEGATIVE: (-1, -2), ZERO: (0,), POSITIVE: (1, 2)}


def of_number(value: float) -> int:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO


def _members(signs: int) -> list[int]:
    return [value for sign, values in _SAMPLES.items() if signs & sign for value in values]


def _table(multiply: bool) -> list[list[int]]:
    def combined(left: int, right: int) -> int:
        pairs = product(_members(left), _members(right))
        return sum({of_number(a * b if multiply else a + b) for a, b in pairs})

    return [[combined(left, right) for right in range(ANY + 1)] for left in range(ANY + 1)]


PLUS = _table(multiply=False)
TIMES = _table(multiply=True)
NEGATED = TIMES[NEGATIVE]
ABSOLUTE = [(signs & ZERO) | (POSITIVE if signs & NONZERO else 0) for signs in range(ANY + 1)]
