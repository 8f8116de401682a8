"""Intrinsic priors and intrinsic Bayes factors, derived and checked.

Each name is imported when it is first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symbolic_ibf.core.deadline import TimeLimitError as TimeLimitError
    from symbolic_ibf.core.errors import InputError as InputError
    from symbolic_ibf.core.errors import NumericalError as NumericalError

_HOMES = {
    "InputError": "core.errors",
    "NumericalError": "core.errors",
    "TimeLimitError": "core.deadline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
