"""The Kullback-Leibler projection of a density onto a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sympy import Basic

from symbolic_ibf import intrinsic
from symbolic_ibf.api.formula import Formula
from symbolic_ibf.api.result import Result
from symbolic_ibf.core.deadline import deadline
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.intrinsic import results
from symbolic_ibf.models import Model

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Report


def project(
    source: str | Model,
    onto: str | Model,
    *,
    where: str | Basic | None = None,
    constants: str | None = None,
    time_limit: float | None = None,
) -> "Projection":
    """The member of the model `onto` that is nearest to the law `source`, and the divergence from it.

    Each is a family such as "Gamma(shape=a, rate=b)", or a Model. `where` narrows the space of `onto`,
    and `constants` names its symbols that are not to be fitted.
    """
    with deadline(time_limit):
        return Projection(intrinsic.project(source, onto, where=where, constants=constants))


@dataclass(frozen=True, repr=False)
class Projection(Result):
    """Index it by the name of a parameter of the model, as in `projection["mu"]`."""

    details: results.Projection

    @property
    def kind(self) -> results.ProjectionKind:
        return self.details.kind

    @property
    def coordinates(self) -> dict[str, Formula]:
        return {parameter.name: Formula(found) for parameter, found in self.details.coordinates.items()}

    @property
    def divergence(self) -> Formula | None:
        return Formula(self.details.divergence) if self.details.divergence else None

    def __getitem__(self, parameter: Any) -> Formula:
        if str(parameter) not in self.coordinates:
            known = ", ".join(self.coordinates) or "none"
            raise InputError(f"the projection has no coordinate {parameter} (its coordinates: {known})")
        return self.coordinates[str(parameter)]

    def as_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind.value,
            "reason": self.details.argument,
            "coordinates": {name: formula.as_dict() for name, formula in self.coordinates.items()},
            "divergence": self.divergence.as_dict() if self.divergence else None,
            "notes": list(self.details.notes),
        }

    def report(self) -> "Report":
        from symbolic_ibf.report.document import Report

        return Report("project.j2", "Kullback–Leibler projection", {"projection": self.details})
