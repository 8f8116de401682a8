"""Assembles the file of exported priors."""

import re
from dataclasses import dataclass

import sympy as sp
from markupsafe import Markup

from symbolic_ibf.core.deadline import TimeLimitError
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.trees import BINDERS
from symbolic_ibf.intrinsic.results import Derivation, Status
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.numeric import Quantity, stable_log
from symbolic_ibf.report import prose
from symbolic_ibf.report.code.cancellation import delicate_sums, terms_of
from symbolic_ibf.report.code.languages import LANGUAGES
from symbolic_ibf.report.code.printing import Printer
from symbolic_ibf.report.code.representations import portable
from symbolic_ibf.report.escaping import one_line
from symbolic_ibf.syntax import to_text


@dataclass(frozen=True)
class Body:
    """One way to compute a log prior."""

    name: str
    shared: dict[str, str]
    terms: list[str]
    delicate: list[str]


@dataclass(frozen=True)
class Function:
    """One log prior, with its parts as code."""

    name: str
    arguments: list[str]
    formula: str
    """The prior as text, for a comment."""
    inside: str
    is_slow: bool
    """Whether it holds an integral, a series or a root."""
    bodies: list[Body]
    """The usual one, and if it differs, one for extreme arguments."""


def prior_as_code(derivation: Derivation, suffix: str) -> str:
    """The log of each intrinsic prior that exists, in the language of a file's suffix."""
    problem, printer = derivation.problem, Printer(LANGUAGES[suffix])
    solved = [average for average, found in derivation.solution.items() if found.status is Status.EXISTS]
    solved = [average for average in solved if f"pi1.{average}" in derivation.quantities]
    if not solved and derivation.timed_out:
        raise TimeLimitError("the time limit ran out before there was a prior to write")
    if not solved:
        outcomes = "; ".join(f"{average}: {found.status}" for average, found in derivation.solution.items())
        raise InputError(f"there is no intrinsic prior to write ({outcomes})")
    functions = [
        _function(derivation[f"{name}.{average}"], model, derivation, printer)
        for average in solved
        for name, model in [("pi1", problem.M1), ("pi0", problem.M0)]
    ]
    code = [f.inside for f in functions]
    code += [text for f in functions for b in f.bodies for text in (*b.shared, *b.terms, *b.delicate)]
    code += [
        text
        for term in printer.terms.values()
        for text in (*term.shared, term.sign, term.log, *term.delicate)
    ]
    values = {
        "title": _comment(problem.title),
        "models": [_comment(_described(model)) for model in problem.models],
        "functions": functions,
        "terms": list(printer.terms.values()),
        "used": set(re.findall(r"(?<!\w)[._](\w+)\(", " ".join(code))),
    }
    jinja = prose.environment(str, lambda value: Markup(value))
    return jinja.get_template(printer.language.template).render(values).rstrip() + "\n"


def _function(prior: Quantity, model: Hypothesis, derivation: Derivation, printer: Printer) -> Function:
    facts, name = model.valid.facts, "log_" + prior.name.replace(".", "_")
    formula, bodies = portable(prior.expr, facts), []
    forms = dict.fromkeys(stable_log(formula, facts, far=far) for far in (False, True))
    for stable, suffix in zip(forms, ("", "_far"), strict=False):
        terms, sums = terms_of(stable), list(dict.fromkeys(delicate_sums(stable)))
        shared, printed = printer.block([*terms, *(sp.Tuple(*each) for each in sums)], facts)
        own = printer.language.helper + name + suffix
        bodies.append(Body(own, shared, printed[: len(terms)], printed[len(terms) :]))
    return Function(
        name=name,
        arguments=[printer.name(s) for s in (*model.parameters, *derivation.problem.constants)],
        formula=_comment(f"{prior.name} = {to_text(prior.expr)}"),
        inside=printer.print(model.valid.condition, facts),
        is_slow=formula.has(*BINDERS),
        bodies=bodies,
    )


def _described(model: Hypothesis) -> str:
    prior = f"; starting prior {to_text(model.prior)}" if model.parameters else ""
    return f"{model.name}: density {to_text(model.density)}{prior}"


def _comment(text: str) -> str:
    """One line of ASCII, which cannot end a comment or depend on an encoding."""
    return one_line(text).encode("ascii", "backslashreplace").decode()
