"""The rules, in the order in which they are tried. Each module lists its own."""

from symbolic_ibf.calculus.rules import (
    gaussian,
    kernels,
    logarithms,
    pieces,
    rational,
    representations,
    series,
    several,
    structure,
    substitutions,
    transforms,
)
from symbolic_ibf.calculus.task import Rule, Task

# Direct answers come first, as they are cheap; then moves that only rearrange; then those that enlarge the task.
_INTEGRAL = (
    *structure.RANGES,
    *pieces.FORCED,
    *kernels.RULES,
    *gaussian.RULES,
    *transforms.RULES,
    *rational.RULES,
    *structure.LINEARITY,
    *logarithms.RULES,
    *pieces.OPTIONAL,
    *structure.DIVERGENCE,
    *substitutions.RULES,
    *representations.ONE_VARIABLE,
)
_MULTIPLE_INTEGRAL = (
    *structure.RANGES,
    *several.CHANGES,
    *structure.LINEARITY_OF_COUPLED,
    *several.SEPARATING,
    *representations.SEVERAL_VARIABLES,
    *structure.ITERATION,
    *several.PIVOTS,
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
_MULTIPLE_SUM = (*structure.RANGES, *series.SEVERAL_VARIABLES, *structure.ITERATION, *structure.LINEARITY)


def rules_for(task: Task) -> tuple[Rule, ...]:
    if len(task.limits) == 1:
        return _SUM if task.is_sum else _INTEGRAL
    return _MULTIPLE_SUM if any(x.is_integer for x in task.variables) else _MULTIPLE_INTEGRAL
