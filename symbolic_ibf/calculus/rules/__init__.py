"""The rules, in the order in which they are tried. Each module lists its own."""

import sympy as sp

from symbolic_ibf.calculus.rules import (
    bessel,
    cauchy,
    convolution,
    dilogarithm,
    fourier,
    gaussian,
    inversion,
    kernels,
    logarithms,
    pieces,
    rational,
    representations,
    series,
    several,
    structure,
    student,
    substitutions,
    symmetry,
    transforms,
)
from symbolic_ibf.calculus.task import Rule, Task
from symbolic_ibf.core.trees import BINDERS, depends, parts_of, substituted

_ELEMENTARY = (sp.exp, sp.log, sp.Abs, sp.sign, sp.Piecewise)
_NEVER_INTEGRABLE = (sp.gamma, sp.polygamma, *BINDERS)

# Direct answers come first, as they are cheap; then moves that rearrange; then those that enlarge the task.
_KINKED_INTEGRAL = (
    *structure.RANGES,
    *pieces.FORCED,
    *symmetry.RULES,
    *kernels.RULES,
    *gaussian.RULES,
    *bessel.RULES,
    *transforms.RULES,
    *cauchy.RULES,
    *rational.RULES,
    *student.RULES,
    *fourier.RULES,
    *inversion.RULES,
    *representations.RATIONAL_BY_PARTS,
    *structure.LINEARITY,
    *logarithms.RULES,
    *pieces.OPTIONAL,
    *structure.DIVERGENCE,
)
_INTEGRAL = (
    *_KINKED_INTEGRAL,
    *substitutions.RULES,
    *structure.EXTREMES,
    *pieces.DIFFERENCE,
    *dilogarithm.RULES,
    *representations.ONE_VARIABLE,
)
_OPAQUE_INTEGRAL = (
    *structure.RANGES,
    *pieces.FORCED,
    *structure.LINEARITY,
    *pieces.IF_CLOSING,
    *structure.DIVERGENCE,
    *substitutions.FOR_ANY_FUNCTION,
)
_MULTIPLE_INTEGRAL = (
    *structure.RANGES,
    *pieces.SEVERAL_VARIABLES,
    *convolution.RULES,
    *structure.LINEARITY_OF_MANY,
    *several.CHANGES,
    *structure.LINEARITY_OF_COUPLED,
    *several.SUMS,
    *representations.SEVERAL_VARIABLES,
    *several.SEPARATING,
    *several.PIVOTS,
    *pieces.OWN_SIGNS,
    *convolution.FEW,
    *structure.ITERATION,
    *structure.LINEARITY,
)
_SUM = (
    *structure.RANGES,
    *pieces.FORCED,
    *pieces.OPTIONAL,
    *series.RULES,
    *structure.LINEARITY,
    *structure.DIVERGENCE,
    *representations.OF_SUMS,
)
_MULTIPLE_SUM = (
    *structure.RANGES,
    *convolution.RULES,
    *structure.LINEARITY_OF_MANY,
    *series.SEVERAL_VARIABLES,
    *structure.ITERATION,
    *structure.LINEARITY,
)


def rules_for(task: Task) -> tuple[Rule, ...]:
    if len(task.limits) > 1:
        return _MULTIPLE_SUM if any(x.is_integer for x in task.variables) else _MULTIPLE_INTEGRAL
    if task.is_sum:
        return _SUM
    if _is_opaque(task):
        return _OPAQUE_INTEGRAL
    if any(depends(kink, task.variables) for kink in parts_of(task.integrand, sp.Abs)):
        return *_KINKED_INTEGRAL, *substitutions.FOR_ANY_FUNCTION  # the others are tried on its pieces
    return _INTEGRAL


def _is_opaque(task: Task) -> bool:
    """Whether a part is out of the kernels' reach, as a special function is under a logarithm."""
    reachable = {
        base
        for base, e in task.shape.powers.items()
        if e.is_Integer and e.p > 0 and not isinstance(base, sp.log)
    }
    hidden = [part for part in (*task.shape.powers, *task.shape.exponent) if part not in reachable]
    functions = [
        function
        for part in (*hidden, *reachable)
        for function in parts_of(part, (sp.Function, *BINDERS))
        if depends(function, task.variables) and (part in hidden or isinstance(function, _NEVER_INTEGRABLE))
    ]
    sums = [s for part in hidden for s in parts_of(part, sp.Add)]
    return (
        any(not isinstance(function, _ELEMENTARY) for function in functions)
        or any(_is_mixed(s, task) for s in sums)
        or any(part.has(sp.log) for part in task.shape.exponent)
    )


def _is_mixed(expr: sp.Expr, task: Task) -> bool:
    """Whether a sum holds exp(g(x)) with x outside it, or with another power of x in the exponent."""
    growths = [growth for growth in parts_of(expr, sp.exp) if depends(growth, task.variables)]
    powers = [part for part in task.shape.exponent if part.is_Pow and part.base in task.variables]
    if growths and any(part not in task.collected(growths[0].args[0]) for part in powers):
        return True
    return bool(growths) and depends(substituted(expr, dict.fromkeys(growths, sp.S.One)), task.variables)
