"""Write a formula for a reader: among equal spellings, the shortest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.calculus.algebra.cases import by_cases
from symbolic_ibf.calculus.algebra.kinks import with_fewest_kinks
from symbolic_ibf.calculus.algebra.normal import Normaliser, facts_inside
from symbolic_ibf.calculus.algebra.polynomials import TooLargeError
from symbolic_ibf.calculus.algebra.powers import (
    assembled,
    cancelled,
    rationalised,
    with_binomials,
    with_numbers_joined,
    with_shared_exponents,
)
from symbolic_ibf.calculus.algebra.products import Product, factor, multiplied
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Phi, Re, Root
from symbolic_ibf.core.symbols import Limit, symbols_of
from symbolic_ibf.core.trees import (
    BINDERS,
    call,
    is_whole,
    minus,
    parts_of,
    plus,
    power,
    size,
    total,
)

_MOST_TERMS_TO_PAIR = 8
_MOST_SYMBOLS_TO_TRY = 4


def tidy(expr: Expr, facts: Facts) -> Expr:
    """A short formula that equals the given one wherever the facts hold."""
    if expr.is_Atom:
        return expr
    exact = expr.xreplace({f: sp.Rational(str(f)) for f in parts_of(expr, sp.Float)})
    return by_cases(exact, Normaliser(facts), _written)


def _written(value: Expr, normal: Normaliser) -> Expr:
    writer, value = _Writer(normal), with_fewest_kinks(value, normal)
    others = (*rationalised(value, normal), *cancelled(value, normal))
    found = _shortest(writer.write(value), *map(writer.write, others))
    # ψ(z) + 1/z = ψ(z + 1) can leave a common factor behind in a divisor.
    divisors = [
        f.base for f in sp.Mul.make_args(found) if f.is_Pow and f.exp == -1 and f.base.has(sp.polygamma)
    ]
    return _shortest(found, found.xreplace({d: sp.factor_terms(d) for d in divisors if not d.has(*BINDERS)}))


def expand_logs(expr: Expr, facts: Facts) -> Expr:
    """The expression as a sum, with the logarithm of each product and power written out."""
    return by_cases(expr, Normaliser(facts), lambda value, normal: sp.Add(*normal.terms(value)))


def _shortest(*spellings: Expr) -> Expr:
    return min(spellings, key=size)


class _Writer:
    def __init__(self, normal: Normaliser) -> None:
        self._normal = normal
        self._written: dict[Expr, Expr] = {}
        self._sums: dict[Expr, Expr] = {}

    def write(self, expr: Expr) -> Expr:
        if expr.is_Atom:
            return expr
        if expr not in self._written:
            self._written[expr] = self._write(self._normal.product(expr))
        return self._written[expr]

    def _write(self, product: Product) -> Expr:
        if not product.is_finite:
            return product.expr
        whole = self._write_product(product)
        sums = [base for base, e in product.powers.items() if base.is_Add and e is S.One]
        if not sums or (len(product.powers) == 1 and abs(product.coefficient) == 1):
            return whole
        longest = max(sums, key=size)
        outside = product.without(longest)
        spread = self._write_sum([multiplied([outside, self._normal.product(t)]) for t in longest.args])
        return _shortest(whole, spread)

    def _write_product(self, product: Product) -> Expr:
        product = with_numbers_joined(self._with_gammas_absorbed(with_binomials(product)))
        powers: dict[Expr, Expr] = {}
        for base, exponent in product.powers.items():
            written = exponent if exponent.is_Atom else self._write_exponent(exponent)
            if written is not S.Zero:
                powers[self._write_base(base)] = written
        plain = assembled(product.coefficient, powers)
        return _shortest(plain, *with_shared_exponents(product.coefficient, powers))

    def _write_exponent(self, exponent: Expr) -> Expr:
        terms = [self._normal.product(term) for term in sp.Add.make_args(exponent)]
        return self._write_sum(terms) if len(terms) > 1 else self.write(exponent)

    def _write_base(self, base: Expr) -> Expr:
        if base.is_Atom:
            return base
        if base.is_Add:
            if base not in self._sums:
                spellings = [[self._normal.product(term) for term in base.args], *self._multiplied_out(base)]
                self._sums[base] = _shortest(
                    *(self._write_sum(terms, irreducible=True) for terms in spellings)
                )
            return self._sums[base]
        if isinstance(base, (sp.Integral, sp.Sum)):
            limits = [Limit(x, self.write(low), self.write(high)) for x, low, high in base.limits]
            inside = _Writer(Normaliser(facts_inside(self._normal.facts, limits)))
            number, function = inside.write(base.function).as_coeff_Mul()
            return number * total(function, limits)
        if isinstance(base, sp.hyper):
            return sp.hyper(base.ap, base.bq, self.write(base.argument))
        if isinstance(base, sp.gamma) and is_whole(base.args[0]) and base.args[0].as_coeff_Add()[0] > 0:
            return call(sp.factorial, base.args[0] - 1)
        if isinstance(base, (sp.Piecewise, Root, Re)) or not isinstance(base, (sp.Function, sp.Min, sp.Max)):
            return base
        return call(base.func, *map(self.write, base.args))

    def _multiplied_out(self, total: Expr) -> Iterator[list[Product]]:
        """The terms, if a function stands both inside an inner sum and outside it, where they may gather."""
        inner = [f for term in total.args for f in sp.Mul.make_args(term) if f.is_Add]
        functions = parts_of(total, sp.Function)
        if any(
            functions.count(f) > parts_of(s, sp.Function).count(f)
            for s in inner
            for f in parts_of(s, sp.Function)
        ):
            with suppress(TooLargeError):
                terms = self._normal.sums.terms(total)
                yield from [terms] if len(terms) <= 2 * _MOST_TERMS_TO_PAIR else []

    def _write_sum(self, terms: Sequence[Product], *, irreducible: bool = False) -> Expr:
        """Terms that share their transcendental part are gathered, and their coefficients factorised."""
        groups: dict[frozenset[tuple[Expr, Expr]], list[Product]] = {}
        for term in terms:
            special = {b: e for b, e in term.powers.items() if not (_is_algebraic(b) and e.is_Rational)}
            groups.setdefault(frozenset(special.items()), []).append(term.without(*special))
        written = []
        for special_part, coefficients in groups.items():
            shared = Product(S.One, dict(special_part))
            apart = self._gathered([multiplied([c, shared]) for c in coefficients])
            if len(coefficients) > 1 and not (irreducible and len(groups) == 1):
                together = multiplied([self._normal.added(coefficients), shared])
                apart = _shortest(self._write_product(together), apart, *self._by_denominator(together))
            written.append(apart)
        return self._with_identities(_with_logs_joined(sp.Add(*written)))

    def _by_denominator(self, product: Product) -> Iterator[Expr]:
        """A sum over a monomial, term by term."""
        sums = [base for base in product.powers if base.is_Add]
        if len(sums) == 1 and product.powers[sums[0]] is S.One:
            try:
                terms = self._normal.sums.terms(product.expr)
            except TooLargeError:
                return
            yield self._gathered(terms)

    def _gathered(self, terms: list[Product]) -> Expr:
        """The terms one by one, or collected in the symbol that shortens them most."""
        plain = sp.Add(*map(self._write_product, terms))
        if not 2 < len(terms) <= 2 * _MOST_TERMS_TO_PAIR:
            return plain
        groupings = []
        for x in sorted(symbols_of(plain), key=lambda s: s.name):
            rows: dict[Expr, list[Product]] = {}
            for term in terms:
                rows.setdefault(term.powers.get(x, S.Zero), []).append(term)
            groupings.append((x, rows))
        if len(groupings) > _MOST_SYMBOLS_TO_TRY:  # trying each, and so on inside, would take factorial time
            groupings = groupings[:1]
        collected = [
            sp.Add(*(self._write_product(self._normal.added(row)) for row in rows.values()))
            for _, rows in groupings
            if len(rows) > 1 and any(len(row) > 2 for row in rows.values())
        ]
        return _shortest(plain, *collected, *(s for x, rows in groupings for s in self._as_square(x, rows)))

    def _as_square(self, x: Expr, rows: dict[Expr, list[Product]]) -> Iterator[Expr]:
        """ax² + bx + c, with a number a, as a(x - m)² and a rest."""
        if rows.keys() == {0, 1, 2} and len(rows[S(2)]) == 1 == len(rows[S(2)][0].powers):
            a, slopes = rows[S(2)][0].coefficient, [term.without(x) for term in rows[S.One]]
            if len(slopes) == 1 and all(e == 1 for e in slopes[0].powers.values()):
                shift = slopes[0].expr / (2 * a)
                rest = self._normal.added([*rows[S.Zero], self._normal.product(-a * shift**2)])
                is_larger = not rest.powers and abs(rest.coefficient) > abs(rows[S.Zero][0].coefficient)
                if not (rest.expr.has(x) or is_larger):
                    yield a * (x + self.write(shift)) ** 2 + self._write(rest)

    def _with_identities(self, written: Expr) -> Expr:
        """Use Φ(z) = 1 - Φ(-z) and ψ(z) = ψ(z + 1) - 1/z where a term then cancels."""
        for function in dict.fromkeys(parts_of(written, (Phi, sp.polygamma))):
            other = _other_spelling(function, self)
            terms = sp.Add.make_args(written)
            if other is None or len(terms) < 2:
                continue
            for term in (t for t in terms if function in sp.Mul.make_args(t)):
                multiple = term / function
                changed = sp.Add(written, -term, *(multiple * part for part in other))
                if len(sp.Add.make_args(changed)) < len(terms):
                    return self._with_identities(changed)
        return written

    def _with_gammas_absorbed(self, product: Product) -> Product:
        """zΓ(z) is Γ(z + 1)."""
        for base, exponent in product.powers.items():
            if isinstance(base, sp.gamma) and exponent.is_Integer and not base.is_number:
                z = base.args[0]
                for step, linear in ((1, z), (-1, z - 1)):
                    taken = self._normal.raised(self._normal.product(linear), -step * exponent)
                    shifted = factor(call(sp.gamma, self._normal.argument(z + step)), exponent)
                    absorbed = multiplied([product.without(base), taken, shifted])
                    allowed = step > 0 or self._normal.facts.is_positive(linear)
                    if allowed and len(absorbed.powers) < len(product.powers):
                        return self._with_gammas_absorbed(absorbed)
        return product


def _other_spelling(function: Expr, writer: _Writer) -> list[Expr] | None:
    z = function.args[-1]
    if isinstance(function, Phi):
        return [S.One, -call(Phi, writer.write(minus(S.Zero, z)))]
    if function.args[0] == 0:
        return [call(sp.polygamma, S.Zero, writer.write(plus(z, S.One))), -writer.write(power(z, -S.One))]
    return None


def _is_algebraic(base: Basic) -> bool:
    if base.is_Atom:
        return base is not S.Exp1 and base is not S.EulerGamma
    if base.is_Pow:
        return bool(base.exp.is_Rational) and _is_algebraic(base.base)
    return bool(base.is_Add or base.is_Mul) and all(map(_is_algebraic, base.args))


def _with_logs_joined(written: Expr) -> Expr:
    """c·log(a) - c·log(b) as c·log(a/b)."""
    groups: dict[Expr, list[tuple[Expr, Expr]]] = {}
    others = []
    for term in sp.Add.make_args(written):
        number, rest = term.as_coeff_Mul()
        logs = [f for f in sp.Mul.make_args(rest) if isinstance(f, sp.log)]
        if len(logs) == 1:
            multiple = sp.Mul(*(f for f in sp.Mul.make_args(rest) if f != logs[0]))
            groups.setdefault(multiple, []).append((number, logs[0]))
        else:
            others.append(term)
    if all(len(group) == 1 for group in groups.values()):
        return written
    for multiple, group in groups.items():
        apart = sp.Add(*(number * multiple * logarithm for number, logarithm in group))
        unit = min((number for number, _ in group), key=lambda n: (abs(n), -n))
        whole = all((number / unit).is_Integer and abs(number / unit) <= 4 for number, _ in group)
        inner = sp.Mul(*(logarithm.args[0] ** (number / unit) for number, logarithm in group))
        others.append(_shortest(apart, unit * multiple * call(sp.log, inner)) if whole else apart)
    return sp.Add(*others)
