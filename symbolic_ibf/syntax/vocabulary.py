"""The functions and constants that formulas may hold. Both readers and both printers use these tables."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.core.functions import Dawson, OwenT, Phi, TricomiU

ANY_NUMBER = range(1, 100)


@dataclass(frozen=True)
class Notation:
    name: str
    """As typed in a plain formula."""
    build: Callable[..., Expr]
    latex: str = ""
    """The default is `\\operatorname{name}`."""
    arity: range | tuple[int, ...] = (1,)
    aliases: tuple[str, ...] = ()
    indexed: bool = False
    """In LaTeX the first argument is a subscript."""
    expands: bool = False
    """SymPy writes it out term by term at whole numbers, so these must be small."""

    @property
    def head(self) -> str:
        return self.latex or rf"\operatorname{{{self.name}}}"

    @property
    def takes_bare_argument(self) -> bool:
        """Whether people write `\\log x` and `\\log^2 x`, without brackets."""
        return self.name in ("log", "exp", "asin", "acos", "atan", *TRIGONOMETRIC)


def _log(x: Expr, base: Expr = S.Exp1) -> Expr:
    return sp.log(x) / sp.log(base)


def _incomplete_beta(*arguments: Expr) -> Expr:
    a, b, *limits = arguments
    return sp.betainc(a, b, *[S.Zero, *limits][-2:])


TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth")

NOTATIONS = (
    Notation("exp", sp.exp, r"\exp"),
    Notation("log", sp.log, r"\log", aliases=("ln",)),
    Notation("log", _log, arity=(2,)),
    Notation("log2", lambda x: _log(x, S(2))),
    Notation("log10", lambda x: _log(x, S(10))),
    Notation("sqrt", sp.sqrt),
    Notation("abs", sp.Abs, aliases=("Abs",)),
    Notation("sign", sp.sign, r"\operatorname{sgn}", aliases=("sgn",)),
    Notation("min", sp.Min, r"\min", ANY_NUMBER, ("Min",)),
    Notation("max", sp.Max, r"\max", ANY_NUMBER, ("Max",)),
    Notation("floor", sp.floor),
    Notation("ceiling", sp.ceiling, aliases=("ceil",)),
    *(Notation(name, getattr(sp, name), "\\" + name) for name in TRIGONOMETRIC),
    Notation("sech", sp.sech),
    Notation("csch", sp.csch),
    *(
        Notation(f"a{name}", getattr(sp, f"a{name}"), rf"\arc{name}", aliases=(f"arc{name}",))
        for name in ("sin", "cos", "tan")
    ),
    Notation("acot", sp.acot, r"\operatorname{arccot}", aliases=("arccot",)),
    *(
        Notation(
            f"a{name}",
            getattr(sp, f"a{name}"),
            rf"\operatorname{{ar{name}}}",
            aliases=(f"ar{name}", f"arc{name}"),
        )
        for name in ("sinh", "cosh", "tanh", "coth")
    ),
    Notation("atan2", sp.atan2, arity=(2,)),
    Notation("Gamma", sp.gamma, r"\Gamma", aliases=("gamma",), expands=True),
    Notation("uppergamma", sp.uppergamma, r"\Gamma", (2,), ("Gamma",), expands=True),
    Notation("lowergamma", sp.lowergamma, r"\gamma", (2,), expands=True),
    Notation("loggamma", sp.loggamma, r"\log\Gamma", aliases=("lgamma",), expands=True),
    Notation("factorial", sp.factorial, expands=True),
    Notation("binomial", sp.binomial, arity=(2,), aliases=("choose",), expands=True),
    Notation("Beta", sp.beta, r"\operatorname{B}", (2,), ("beta", "B")),
    Notation("betainc", _incomplete_beta, arity=(3, 4)),
    Notation("digamma", lambda x: sp.polygamma(0, x), r"\psi", aliases=("psi",), expands=True),
    Notation("trigamma", lambda x: sp.polygamma(1, x), expands=True),
    Notation("polygamma", sp.polygamma, arity=(2,), expands=True),
    Notation("Phi", Phi, r"\Phi"),
    Notation("erf", sp.erf),
    Notation("erfc", sp.erfc),
    Notation("erfi", sp.erfi),
    Notation("Dawson", Dawson, r"\operatorname{D}", aliases=("dawson",)),
    Notation("OwenT", OwenT, r"\operatorname{T}", (2,)),
    Notation("Ei", sp.Ei),
    Notation("expint", sp.expint, r"\operatorname{E}", (2,), indexed=True, expands=True),
    Notation("besseli", sp.besseli, r"\operatorname{I}", (2,), ("BesselI",), indexed=True),
    Notation("besselj", sp.besselj, r"\operatorname{J}", (2,), ("BesselJ",), indexed=True),
    Notation("besselk", sp.besselk, r"\operatorname{K}", (2,), ("BesselK",), indexed=True),
    Notation("TricomiU", TricomiU, r"\operatorname{U}", (3,), ("hyperu",)),
    Notation("polylog", sp.polylog, r"\operatorname{Li}", (2,), indexed=True, expands=True),
    Notation("zeta", sp.zeta, r"\zeta", (1, 2), expands=True),
    Notation("lerchphi", sp.lerchphi, arity=(3,)),
    Notation("LambertW", sp.LambertW, r"\operatorname{W}", (1, 2)),
)

BY_CLASS = {notation.build: notation for notation in NOTATIONS}

FUNCTION_LETTERS = frozenset([*"fghuBDEFGHIKLPUW", "phi", "psi", "zeta", "gamma", "Psi"])
"""In LaTeX, one of these in front of a bracket is as likely a function as a factor."""

CONSTANTS = {
    "pi": S.Pi,
    "oo": S.Infinity,
    "EulerGamma": S.EulerGamma,
    "Catalan": S.Catalan,
    "undefined": S.NaN,
}


def notations_named(name: str) -> list[Notation]:
    return [notation for notation in NOTATIONS if name == notation.name or name in notation.aliases]
