"""Measure methods on held-out ratings, repeat scenarios, and reproduce the papers."""

from .data import Dataset, load
from .experiment import evaluate
from .papers import movielens, reproduce_tdcdcars, reproduce_tdr
from .repeats import repeat
from .report import Report
from .results import Evaluation
from .scoring import predict
from .splits import ByTime, ColdStart, Fold, Given, KFold

__all__ = [
    "ByTime",
    "ColdStart",
    "Dataset",
    "Evaluation",
    "Fold",
    "Given",
    "KFold",
    "Report",
    "evaluate",
    "load",
    "movielens",
    "predict",
    "repeat",
    "reproduce_tdcdcars",
    "reproduce_tdr",
]
