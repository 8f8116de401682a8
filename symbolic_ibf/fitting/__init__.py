"""A problem bound to data, and maximum likelihood fits of its models."""

from symbolic_ibf.fitting.binding import BoundProblem, bind
from symbolic_ibf.fitting.estimators import Average, Estimators, closed_estimators
from symbolic_ibf.fitting.fits import Fit, fit
from symbolic_ibf.fitting.irregularity import Irregularity, Kind, roughness
from symbolic_ibf.fitting.likelihood import Likelihood, Matrix
from symbolic_ibf.fitting.predictors import Predictor, ReducedModel, reduce_model
from symbolic_ibf.fitting.relations import nesting_on
from symbolic_ibf.fitting.sampling import quantiles
from symbolic_ibf.fitting.space import always_holds

__all__ = [
    "Average",
    "BoundProblem",
    "Estimators",
    "Fit",
    "Irregularity",
    "Kind",
    "Likelihood",
    "Matrix",
    "Predictor",
    "ReducedModel",
    "always_holds",
    "bind",
    "closed_estimators",
    "fit",
    "nesting_on",
    "quantiles",
    "reduce_model",
    "roughness",
]
