"""Intrinsic priors and intrinsic Bayes factors, derived and checked.

Each name is imported when it is first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symbolic_ibf.api.comparison import Comparison as Comparison
    from symbolic_ibf.api.comparison import compare as compare
    from symbolic_ibf.api.derivation import Derivation as Derivation
    from symbolic_ibf.api.derivation import derive as derive
    from symbolic_ibf.api.derivation import derive_quantity as derive_quantity
    from symbolic_ibf.api.evaluation import evaluate as evaluate
    from symbolic_ibf.api.formula import Formula as Formula
    from symbolic_ibf.api.information import Criteria as Criteria
    from symbolic_ibf.api.information import criteria as criteria
    from symbolic_ibf.api.projection import project as project
    from symbolic_ibf.api.totals import integrate as integrate
    from symbolic_ibf.api.totals import summation as summation
    from symbolic_ibf.api.verification import verify as verify
    from symbolic_ibf.core.deadline import TimeLimitError as TimeLimitError
    from symbolic_ibf.core.errors import InputError as InputError
    from symbolic_ibf.core.errors import NumericalError as NumericalError
    from symbolic_ibf.models import Model as Model
    from symbolic_ibf.models import Problem as Problem
    from symbolic_ibf.models import load as load

_HOMES = {
    "Comparison": "api.comparison",
    "compare": "api.comparison",
    "Derivation": "api.derivation",
    "derive": "api.derivation",
    "derive_quantity": "api.derivation",
    "evaluate": "api.evaluation",
    "Formula": "api.formula",
    "Criteria": "api.information",
    "criteria": "api.information",
    "project": "api.projection",
    "integrate": "api.totals",
    "summation": "api.totals",
    "verify": "api.verification",
    "Model": "models",
    "Problem": "models",
    "load": "models",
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
