"""One derived formula, as the user gets it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sympy import Expr, Symbol

from symbolic_ibf.api.result import Result
from symbolic_ibf.core.steps import Check, Form, Step
from symbolic_ibf.numeric import Estimate, Quantity
from symbolic_ibf.numeric.vectorised import ArrayFunction
from symbolic_ibf.syntax import to_text

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Report


@dataclass(frozen=True, repr=False)
class Formula(Result):
    """A quantity with its steps and checks. Saved as .tex with `body=True`, it is the bare formula."""

    quantity: Quantity
    definition: Expr | None = None
    """The integral or sum that was asked for. The quantities of a problem go by their names instead."""
    own_symbols: Mapping[Symbol, Symbol] = field(default_factory=dict)
    """The caller's SymPy symbols, which `expr` gives back."""
    files: tuple[Path, ...] = ()

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self.files

    @property
    def name(self) -> str:
        return self.quantity.name

    @property
    def form(self) -> Form:
        return self.quantity.form

    @property
    def expr(self) -> Expr:
        return self.quantity.expr.xreplace(dict(self.own_symbols))

    @property
    def latex(self) -> str:
        return self.quantity.latex

    @property
    def arguments(self) -> tuple[Symbol, ...]:
        return tuple(self.own_symbols.get(argument, argument) for argument in self.quantity.arguments)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.quantity.steps

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.quantity.checks

    def evaluate(self, at: Mapping[Any, Any] | None = None, digits: int = 15) -> Any:
        """An mpmath number: the limit at a removable singularity, inf if infinite, nan if undefined."""
        return self.quantity.evaluate(at, digits)

    def estimate(self, at: Mapping[Any, Any] | None = None, digits: int = 15) -> Estimate:
        """The value with a bound on its error."""
        return self.quantity.estimate(at, digits)

    def to_numpy(self, *, log: bool = False) -> ArrayFunction:
        """A fast vectorised function of `arguments`, or with `log` its stable logarithm."""
        return self.quantity.to_numpy(log=log)

    def as_dict(self) -> dict[str, Any]:
        return {
            "form": self.form.value,
            "latex": self.latex,
            "formula": to_text(self.quantity.expr),
            "arguments": [argument.name for argument in self.quantity.arguments],
            "checks": [asdict(check) for check in self.checks],
            "notes": list(self.quantity.notes),
        }

    def report(self) -> "Report":
        from symbolic_ibf.report.document import Report

        return Report("formula.j2", self.name, {"quantity": self.quantity, "definition": self.definition})

    def _repr_html_(self) -> str:
        return self._document("html", body=True, brief=True).text

    def _files(self, target: Path, *, body: bool, figures: bool) -> dict[Path, bytes]:
        if body and target.suffix.lower() == ".tex":
            return {target: f"{self.latex}%\n".encode()}
        return super()._files(target, body=body, figures=figures)
