"""Experiments that measure and illustrate. Nothing here is a certificate."""

from genbound.lab.coverage.campaign import Coverage, measure_coverage
from genbound.lab.experiments import EXPERIMENTS
from genbound.lab.experiments.experiment import Outcome
from genbound.lab.loss_check import LossCheck, check_loss
from genbound.lab.ridge import RidgeUpdates
from genbound.lab.stability.measure import measure_stability
from genbound.lab.stability.result import Stability
from genbound.lab.stability.sweep import Sweep, sweep_stability

__all__ = [
    "EXPERIMENTS",
    "Coverage",
    "LossCheck",
    "Outcome",
    "RidgeUpdates",
    "Stability",
    "Sweep",
    "check_loss",
    "measure_coverage",
    "measure_stability",
    "sweep_stability",
]
