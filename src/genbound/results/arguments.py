"""Checks on the arguments that several layers take."""

from numbers import Integral, Real

from genbound.results.errors import InputError


def check_delta(delta: object) -> float:
    """Return `delta` as a float, or refuse it."""
    if isinstance(delta, Real) and 0 < (value := float(delta)) < 1:
        return value
    raise InputError(
        f"delta must be a number strictly between 0 and 1; got {delta!r}. "
        "It is the chance that the bound is wrong: use 0.05 for 95% confidence."
    )


def check_n_candidates(n_candidates: object) -> int:
    """Return the number of models tried on the same rows, or refuse it."""
    if isinstance(n_candidates, Integral) and int(n_candidates) >= 1:
        return int(n_candidates)
    raise InputError(
        f"The number of candidates must be a whole number, 1 or more; got {n_candidates!r}. "
        "Count every model, method and seed that you try on these rows."
    )
