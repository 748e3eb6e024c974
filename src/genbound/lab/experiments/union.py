"""The slack in the union bound."""

from typing import Any

import numpy as np
from scipy import stats

from genbound import bounds
from genbound.lab.experiments.experiment import Findings
from genbound.lab.figures import BLACK, BLUE, GREEN, RED, label, log_ticks

_N, _N_SAMPLES, _DELTA = 500, 4_000, 0.05
_N_CELLS = 1_024
_SIZES = 4 ** np.arange(6)


def _errors_of_half_circles(rng: np.random.Generator) -> Any:
    """Count, in each sample, the rows in each half of a circle that starts at a cell's edge."""
    cells = rng.multinomial(_N, np.full(_N_CELLS, 1 / _N_CELLS), _N_SAMPLES).astype(np.int16)
    sums = np.cumsum(np.hstack([cells, cells]), axis=1, dtype=np.int16)
    return sums[:, _N_CELLS // 2 :][:, :_N_CELLS] - sums[:, :_N_CELLS]


def run_union(rng: np.random.Generator) -> Findings:
    errors = _errors_of_half_circles(rng)
    gaps = np.array([0.5 - errors[:, :: _N_CELLS // k].min(axis=1) / _N for k in _SIZES])
    similar = np.quantile(gaps, 1 - _DELTA, axis=1, method="higher")
    independent = 0.5 - stats.binom.ppf(1 - (1 - _DELTA) ** (1 / _SIZES), _N, 0.5) / _N
    paid = np.asarray(bounds.finite_class(0, _N, log_size=np.log(_SIZES), delta=_DELTA))
    fails = {
        "similar": (gaps > paid[0]).mean(axis=1),
        "independent": 1 - stats.binom.sf(np.ceil(_N * (0.5 - paid[0])) - 1, _N, 0.5) ** _SIZES,
    }

    def both(ax: Any, of_independent: Any, of_similar: Any) -> None:
        ax.semilogx(_SIZES, of_independent, "s--", color=GREEN, label="independent hypotheses")
        ax.plot(_SIZES, of_similar, "o-", color=BLUE, label="similar hypotheses")
        log_ticks(ax.xaxis, _SIZES)
        ax.set_ylim(bottom=0)

    def unpaid(ax: Any) -> None:
        both(ax, fails["independent"], fails["similar"])
        ax.axhline(_DELTA, color=BLACK, linestyle=":", label=f"the promise, {_DELTA}")
        label(ax, "Without it, the bound fails", "hypotheses", "chance of failure", n_columns=2)

    def slack(ax: Any) -> None:
        ax.plot(_SIZES, paid, color=RED, linewidth=2.5, label="paid by the union bound")
        ax.fill_between(_SIZES, similar, paid, color=RED, alpha=0.1, label="slack")
        both(ax, independent, similar)
        label(ax, "With it, there is slack", "hypotheses", "margin needed and paid", n_columns=2)

    return Findings(
        f"Every hypothesis has a true error of 1/2, and the best on {_N} rows is picked. Either "
        "their errors are independent, or they are similar: each errs on one half of a circle. "
        f"'needs' is the gap that is passed with chance {_DELTA}, exact for the first kind and "
        f"from {_N_SAMPLES:,} samples for the second. 'unpaid' is how often Hoeffding's bound for "
        "one hypothesis fails on the best of the similar ones.",
        {
            "hypotheses": _SIZES,
            "union bound": paid,
            "independent: needs": independent,
            "similar: needs": similar,
            "unpaid": fails["similar"],
        },
        "Picking the best of many must be paid for. The union bound pays as if no two hypotheses "
        "ever failed together. For independent ones that is nearly right, and the slack is "
        "Hoeffding's own. Similar ones fail together, so their need levels off while the price "
        "rises. Growth functions, covers and Rademacher complexity win that slack back.",
        (unpaid, slack),
    )
