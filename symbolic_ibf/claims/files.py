"""Claims files."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from sympy import Expr, S, Symbol

from symbolic_ibf.claims import statements
from symbolic_ibf.claims.scope import PROBLEM_FUNCTIONS
from symbolic_ibf.claims.statements import Claim, ClaimsFile, Setting, Statement, Verdict
from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.resources import DERIVATIONS
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.models import Problem, find_file, load
from symbolic_ibf.syntax import parse_condition, parse_constants, parse_formula, read_toml

Text = str | int | float


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    label: str = ""
    note: str = ""
    expect: Literal["true", "false", "undecided"] | bool = "true"
    where: str | None = None
    integers: str | None = None
    setting: str | None = None
    problem: str | None = None
    average: Literal["arithmetic", "geometric"] | None = None
    under: Literal["M0", "M1"] | None = None
    quantity: str | None = None
    formula: Text | None = None
    left: Text | None = None
    right: Text | None = None
    relation: Literal["=", "<", "<=", ">", ">=", "~"] | None = None
    up_to: Literal["factor", "term"] | None = None
    varying: str | None = None
    grows: str | None = None
    error: str | None = None
    diverges: bool | None = None
    solvable: bool | None = None
    pi0: Text | None = None
    pi1: Text | None = None
    simulate: dict[str, Text] | None = None


class _SettingTable(msgspec.Struct, forbid_unknown_fields=True):
    about: str = ""
    where: str | None = None
    let: dict[str, Text] = {}


class _File(msgspec.Struct, forbid_unknown_fields=True):
    claim: list[_Entry]
    title: str = ""
    about: str = ""
    setting: dict[str, _SettingTable] = {}


_COMMON_KEYS = ("label", "note", "expect", "where", "integers", "setting", "problem", "average", "under")


def read_claims(name: str | os.PathLike[str]) -> ClaimsFile:
    """A claims file, given its path or the name of a bundled one."""
    path = find_file(name, DERIVATIONS / "claims")
    stated = read_toml(path, _File)

    @cache
    def problem_named(problem: str) -> Problem:
        beside = path.parent / problem
        is_path = os.path.isfile(beside) or beside.suffix or Path(problem).name != problem
        return load(beside if is_path else problem)

    with located(str(path)):
        if not stated.claim:
            raise InputError("it holds no claim")
        settings = {key: _setting(key, table) for key, table in stated.setting.items()}
        claims = []
        for number, entry in enumerate(stated.claim, 1):
            with located(f"claim {number}"):
                claims.append(_claim(entry, f"Claim {number}", settings, problem_named))
    return ClaimsFile(path, stated.title or f"Claims in {path.name}", stated.about, tuple(claims))


def _setting(name: str, table: _SettingTable) -> Setting:
    definitions = {}
    for key, formula in table.let.items():
        with located(f"setting.{name}.let.{key}"):
            definitions[_name(key)] = parse_formula(formula)
    with located(f"setting.{name}.where"):
        return Setting(
            name, table.about, definitions, parse_condition(table.where) if table.where else S.true
        )


def _claim(
    entry: _Entry, label: str, settings: dict[str, Setting], problem_named: Callable[[str], Problem]
) -> Claim:
    if entry.setting is not None and entry.setting not in settings:
        raise InputError(f"the file has no [setting.{entry.setting}]", "setting")
    for key in ("quantity", "average", "under", "solvable", "pi0", "pi1", "simulate"):
        if entry.problem is None and getattr(entry, key) is not None:
            raise InputError("this needs a problem", key)
    with located("problem"):
        problem = None if entry.problem is None else problem_named(entry.problem)
    with located("where"):
        where = parse_condition(entry.where) if entry.where else S.true
    with located("integers"):
        integers = _names(entry.integers)
    quantity = entry.quantity or ""
    typed = {"left": entry.left, "right": entry.right or entry.formula, "pi0": entry.pi0, "pi1": entry.pi1}
    of_the_null = re.match(r"H0|P1|pi0", quantity)
    return Claim(
        entry.label or label,
        _StatementReader(entry).read(),
        where,
        integers,
        settings[entry.setting] if entry.setting is not None else Setting(),
        problem,
        quantity,
        entry.average or ("geometric" if ".geometric" in quantity else "arithmetic"),
        entry.under or ("M0" if of_the_null else "M1"),
        Verdict(str(entry.expect).lower()),
        entry.note,
        {key: text for key, text in typed.items() if isinstance(text, str)},
    )


class _StatementReader:
    """Tells the kind of a claim from its keys, and refuses any key that this kind would ignore."""

    def __init__(self, entry: _Entry) -> None:
        self.entry = entry
        self.used = set(_COMMON_KEYS)

    def read(self) -> Statement:
        statement = self._statement()
        for key, value in msgspec.structs.asdict(self.entry).items():
            if value is not None and key not in self.used:
                raise InputError("this key does not go with the claim's other keys", key)
        return statement

    def _statement(self) -> Statement:
        entry = self.entry
        if entry.solvable is not None:
            self.used.add("solvable")
            return statements.Solvability(entry.solvable)
        if entry.pi0 is not None or entry.pi1 is not None:
            return statements.Priors(self._formula("pi0"), self._formula("pi1"))
        if entry.simulate is not None:
            return self._sample_limit(entry.simulate)
        self.used.add("quantity")
        left = self._formula("left") if entry.quantity is None else symbol(entry.quantity)
        if entry.diverges is not None:
            self.used.add("diverges")
            return statements.Divergence(left, entry.diverges)
        right = self._formula("right" if entry.quantity is None else "formula")
        if entry.up_to is not None:
            self.used |= {"up_to", "varying"}
            with located("varying"):
                return statements.UpToConstant(left, right, entry.up_to == "term", _names(entry.varying))
        self.used.add("relation")
        if entry.grows is not None or entry.relation == "~":
            return self._asymptotic(left, right)
        if entry.relation in (None, "="):
            return statements.Equality(left, right)
        return statements.Inequality(left, right, str(entry.relation))

    def _formula(self, key: str) -> Expr:
        self.used.add(key)
        if getattr(self.entry, key) is None:
            raise InputError(f"{key!r} is missing")
        with located(key):
            return parse_formula(getattr(self.entry, key), PROBLEM_FUNCTIONS if self.entry.problem else ())

    def _asymptotic(self, left: Expr, right: Expr) -> Statement:
        entry = self.entry
        self.used |= {"grows", "error"}
        if entry.grows is None:
            raise InputError("'grows' is missing: name the symbol that tends to infinity")
        if entry.relation not in (None, "=", "~"):
            raise InputError('a claim about a growing symbol takes "=" or "~"', "relation")
        with located("grows"):
            size = _name(entry.grows)
        with located("error"):
            order = re.fullmatch(r"\s*([oO])\((.*)\)\s*", entry.error or "o(1)")
            if order is None:
                raise InputError('expected an order such as "o(1)" or "O(1/n)"')
            return statements.Asymptotic(
                left, right, size, parse_formula(order[2]), order[1] == "o", entry.relation == "~"
            )

    def _sample_limit(self, at: dict[str, Text]) -> Statement:
        self.used |= {"simulate", "quantity"}
        self.used -= {"where", "integers", "setting", "average", "under"}
        if not re.match(r"[PH][01]\.", self.entry.quantity or ""):
            raise InputError("a simulation needs a projection or an H, such as H1.arithmetic", "quantity")
        with located("simulate"):
            point = {_name(name): parse_formula(value) for name, value in at.items()}
        return statements.SampleLimit(str(self.entry.quantity), point)


def _name(text: str) -> Symbol:
    name = parse_formula(text)
    if not name.is_Symbol:
        raise InputError(f"{text!r} is not a name")
    return name


def _names(text: str | None) -> tuple[Symbol, ...]:
    names, condition = parse_constants(text) if text else ((), S.true)
    if condition is not S.true:
        raise InputError("expected names with commas between them")
    return names
