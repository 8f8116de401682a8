"""Starting values, found without knowing what any parameter means."""

import numpy as np

from symbolic_ibf.fitting.likelihood import Likelihood
from symbolic_ibf.fitting.space import Space
from symbolic_ibf.tables import Vector

_SWEEPS = 3
_MAGNITUDES = 10.0 ** np.array([-8, -6, -4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4, 6, 8])
_DRAWS = 300


class Scanner:
    """Tries, for one parameter after another, values of every size and values that the data suggest."""

    def __init__(self, likelihood: Likelihood, space: Space) -> None:
        self.likelihood, self.space = likelihood, space
        self.random = np.random.default_rng(0)
        suggested = _suggested(likelihood.table.observed)
        self.candidates = [self._candidates(j, suggested) for j in range(likelihood.size)]
        # Where a predictor has an intercept, zero slopes are a good start.
        self.slopes = {
            int(j)
            for indices, design in zip(likelihood.indices, likelihood.designs, strict=True)
            if not np.ptp(design, axis=1).all()
            for j in indices[np.ptp(design, axis=1) > 0]
        }

    def first(self) -> Vector | None:
        """None if no point was found at which the likelihood is positive."""
        low, high = self.space.low, self.space.high
        with np.errstate(invalid="ignore"):
            inside = np.where(np.isfinite(high - low), (low + high) / 2, np.clip(0, low + 1, high - 1))
        return self._swept(inside) if np.isfinite(self._height(inside)) else self.another()

    def another(self) -> Vector | None:
        for draw in range(_DRAWS):
            theta = np.array([self.random.choice(values) for values in self.candidates])
            if draw % 2 == 0:
                resting = [j for j in sorted(self.slopes) if self.space.low[j] <= 0 <= self.space.high[j]]
                theta[resting] = 0
            if np.isfinite(self._height(theta)):
                return self._swept(theta)
        return None

    def _height(self, theta: Vector, best: float = -np.inf) -> float:
        """If above the best so far, it is lowered by what rounding may have added."""
        height = self.likelihood.value(theta) if self.space.contains(theta) else -np.inf
        return height - self.likelihood.rounding(theta) if best < height < np.inf else height

    def _swept(self, theta: Vector) -> Vector:
        best = self._height(theta)
        for _ in range(_SWEEPS):
            before = best
            for j in self.random.permutation(len(theta)):
                for value in () if j in self.slopes and theta[j] == 0 else self.candidates[j]:
                    trial = np.concatenate([theta[:j], [value], theta[j + 1 :]])
                    if best < (height := self._height(trial, best)) < np.inf:
                        theta, best = trial, height
            if best - before < 1:
                break
        return theta

    def _candidates(self, j: int, suggested: Vector) -> Vector:
        low, high = self.space.low[j], self.space.high[j]
        sizes = np.concatenate([_MAGNITUDES, -_MAGNITUDES, suggested, [0]])
        values = [sizes / self._weight(j), low + _MAGNITUDES, high - _MAGNITUDES]
        if np.isfinite(high - low):
            values.append(np.linspace(low, high, 11))
        found = np.unique(np.concatenate(values))
        inside = found[(low < found) & (found < high)]
        return inside if inside.size else np.array([low])

    def _weight(self, j: int) -> float:
        for indices, design in zip(self.likelihood.indices, self.likelihood.designs, strict=True):
            if j in indices:
                return float(np.abs(design[indices == j]).max()) or 1.0
        return 1.0


def _suggested(observed: Vector) -> Vector:
    """The sample's locations and spreads, with their logarithms and reciprocals."""
    quantiles = np.quantile(observed, np.linspace(0, 1, 9))
    spread = observed.std()
    plain = np.array([*quantiles, observed.mean(), spread, spread**2, quantiles[6] - quantiles[2]])
    sizes = plain[plain > 0]
    return np.concatenate([plain, np.log(sizes), -np.log(sizes), 1 / sizes, 2 * plain[[0, 8]]])
