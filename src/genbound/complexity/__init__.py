"""Hypothesis classes and their measures. Each measure is a `Quantity`: exact, or a bound."""

from genbound.complexity import calculus, textbook
from genbound.complexity._balls import KernelBall, LinearBall
from genbound.complexity._base import HypothesisClass
from genbound.complexity._budget import BudgetError
from genbound.complexity._extremes import AllFunctions, Constants
from genbound.complexity._finite import Finite
from genbound.complexity._intervals import Boxes, Intervals, Thresholds
from genbound.complexity._linear import Halfspaces, Polynomials
from genbound.complexity._networks import ReLUNetworks, ThresholdNetworks
from genbound.complexity._sine import Sine
from genbound.complexity._trees import Boosted, BoostedTrees, Stumps, Trees

__all__ = [
    "AllFunctions",
    "Boosted",
    "BoostedTrees",
    "Boxes",
    "BudgetError",
    "Constants",
    "Finite",
    "Halfspaces",
    "HypothesisClass",
    "Intervals",
    "KernelBall",
    "LinearBall",
    "Polynomials",
    "ReLUNetworks",
    "Sine",
    "Stumps",
    "ThresholdNetworks",
    "Thresholds",
    "Trees",
    "calculus",
    "textbook",
]
