"""How Python and R spell the parts of a formula. The helpers named here are in templates/code/."""

import keyword
from collections.abc import Mapping
from dataclasses import dataclass

_SAME_NAME = ("exp", "log", "sqrt", "sign", "floor", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_INVERSES = ("asin", "acos", "atan", "asinh", "acosh", "atanh")


@dataclass(frozen=True)
class Language:
    template: str
    helper: str
    """What the name of a private function begins with."""
    power: str
    reserved: frozenset[str]
    spellings: Mapping[str, str]
    """Patterns, by the name of the SymPy class. `{}` is an argument."""


PYTHON = Language(
    "code/prior.py.j2",
    "_",
    "**",
    frozenset([*keyword.kwlist, "np", "special"]),
    {
        **{name: f"np.{name}({{}})" for name in _SAME_NAME},
        **{name: f"np.arc{name[1:]}({{}})" for name in _INVERSES},
        "Abs": "np.abs({})", "ceiling": "np.ceil({})", "atan2": "np.arctan2({}, {})",
        "Min": "np.minimum({}, {})", "Max": "np.maximum({}, {})", "Piecewise": "np.where({}, {}, {})",
        "And": "({}) & ({})", "Or": "({}) | ({})", "Not": "np.logical_not({})", "List": "[{}]",
        "Pi": "np.pi", "Infinity": "np.inf", "NaN": "np.nan", "EulerGamma": "np.euler_gamma",
        "BooleanTrue": "True", "BooleanFalse": "False",
        "loggamma": "special.gammaln({})", "digamma": "special.digamma({})",
        "polygamma": "special.polygamma({}, {})", "erf": "special.erf({})", "Ei": "special.expi({})",
        "LogPhi": "special.log_ndtr({})", "Dawson": "special.dawsn({})", "besselj": "special.jv({}, {})",
        "ScaledI": "_scaled_i({}, {})", "ScaledK": "_scaled_k({}, {})", "ScaledEi": "_scaled_ei({})",
        "Log1p": "_log1p({})", "LogSum": "_log_sum({}, {}, {})",
        "LogScaledGamma": "_log_scaled_gamma({}, {})",
        "Total": "_value({})", "sign of total": "{}[0]", "log of total": "{}[1]",
        "log of log": "_log_size({})",
    },
)  # fmt: skip

R = Language(
    "code/prior.R.j2",
    ".",
    "^",
    frozenset([
        "if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL",
        "Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_", "pi",
    ]),
    {
        **{name: f"{name}({{}})" for name in (*_SAME_NAME, *_INVERSES, "ceiling", "digamma")},
        "Abs": "abs({})", "atan2": "atan2({}, {})",
        "Min": "pmin({}, {})", "Max": "pmax({}, {})", "Piecewise": ".where({}, {}, {})",
        "And": "({}) & ({})", "Or": "({}) | ({})", "Not": "!({})", "List": "list({})",
        "Pi": "pi", "Infinity": "Inf", "NaN": "NaN", "EulerGamma": "0.5772156649015329",
        "BooleanTrue": "TRUE", "BooleanFalse": "FALSE",
        "loggamma": "lgamma({})", "polygamma": "psigamma({1}, {0})", "erf": ".erf({})", "Ei": ".ei({})",
        "LogPhi": "pnorm({}, log.p = TRUE)", "Dawson": ".dawson({})", "besselj": "besselJ({1}, {0})",
        "ScaledI": ".scaled_i({}, {})", "ScaledK": "besselK({1}, {0}, expon.scaled = TRUE)",
        "Log1p": ".log1p({})", "LogSum": ".log_sum({}, {}, {})",
        "LogScaledGamma": ".log_scaled_gamma({}, {})", "ScaledEi": ".scaled_ei({})",
        "Total": ".value({})", "sign of total": "{}[1, ]", "log of total": "{}[2, ]",
        "log of log": ".log_size({})",
    },
)  # fmt: skip

LANGUAGES = {".py": PYTHON, ".r": R}
