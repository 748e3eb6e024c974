"""PAC-Bayes bounds, and their conversions to deterministic classifiers."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from genbound.bounds._arguments import Bound, shaped
from genbound.bounds._formula import in_range, may_overflow, outward, per_row, read
from genbound.bounds._kl import kl_inverse
from genbound.results.types import Floats


def pac_bayes_kl(risk: ArrayLike, n: ArrayLike, *, kl: ArrayLike, delta: ArrayLike) -> Bound:
    """Bound the risk of a randomised predictor that draws a model from a posterior.

    The bound is `kl_upper(risk, (kl + ln(2 sqrt(n) / delta)) / n)`, for all posteriors at once.
    It is not about any one model, nor about their vote.

    Parameters
    ----------
    risk : float or array
        The posterior's exact mean loss on the rows, for a loss in [0, 1]. A sampled estimate
        needs a bound of its own.
    kl : float or array
        The divergence of the posterior from a prior that was fixed without seeing the rows.

    Examples
    --------
    >>> round(pac_bayes_kl(0.02, 1000, kl=20, delta=0.05), 6)
    0.071138
    """
    shape, (risk, n, kl, level) = read(risk=risk, n=n, kl=kl, delta=delta)
    return shaped(_gibbs_bound(in_range("risk", risk), n, kl, level), shape)


@may_overflow
def pac_bayes_margin(
    margins: ArrayLike,
    *,
    posterior_norm: ArrayLike,
    delta: ArrayLike,
    prior_norm: ArrayLike = 0,
    cosine: ArrayLike = 0,
) -> Bound:
    """Bound the error rate of a binary linear classifier from its margins.

    The posterior is a unit Gaussian whose mean lies in the classifier's direction. The bound is
    twice its `pac_bayes_kl`, and is about the deterministic classifier.

    Parameters
    ----------
    margins : array of length n
        For each row, y <w, x> / (||w|| ||x||) with y = 1 or -1, and 0 where x is 0. Leave out the
        rows that shaped the prior.
    posterior_norm : float or array
        The length of the posterior's mean. It may be chosen after seeing the rows.
    prior_norm : float or array
        The length of the prior's mean, fixed without seeing the rows.
    cosine : float or array
        The cosine between the classifier's direction and the prior's mean.

    Examples
    --------
    >>> margins = [0.5, 0.3, 0.2, 0.1] * 250
    >>> round(pac_bayes_margin(margins, posterior_norm=12, delta=0.05), 4)
    0.3017
    """
    margins = per_row("margins", margins)
    shape, (mu, eta, cosine, level) = read(
        posterior_norm=posterior_norm, prior_norm=prior_norm, cosine=cosine, delta=delta
    )
    lengths, where = np.unique(mu, return_inverse=True)
    gibbs = np.array([special.ndtr(-length * margins).mean() for length in lengths])[where]
    # Written without a difference of large squares, which would lose the digits.
    kl = (mu - eta) ** 2 / 2 + mu * (eta * (1 - cosine))
    return outward(2 * _gibbs_bound(gibbs, np.full_like(mu, margins.size), kl, level), shape)


@may_overflow
def tandem(risk: ArrayLike, n: ArrayLike, *, delta: ArrayLike, kl: ArrayLike = 0) -> Bound:
    """Bound the error rate of a weighted vote from how often its members err together.

    The bound is four times `pac_bayes_kl` with the divergence `2 kl`.

    Parameters
    ----------
    risk : float or array
        The tandem loss: the share of rows, unseen by both, on which two members both err. It is
        averaged over all pairs by the vote's weights, a member paired with itself included.
    n : int or array
        The fewest rows that any pair left unseen.
    kl : float or array
        The divergence of the vote's weights from fixed prior weights.

    References
    ----------
    .. [1] Masegosa, Lorenzen, Igel and Seldin (2020), Second Order PAC-Bayesian Bounds for the
       Weighted Majority Vote.

    Examples
    --------
    >>> round(tandem(0.03, 1353, delta=0.05), 4)
    0.2047
    """
    shape, (risk, n, kl, level) = read(risk=risk, n=n, kl=kl, delta=delta)
    return outward(4 * _gibbs_bound(in_range("risk", risk), n, 2 * kl, level), shape)


def _gibbs_bound(risk: Floats, n: Floats, kl: Floats, log_delta: Floats) -> Floats:
    return kl_inverse(risk, (kl + np.log(2 * np.sqrt(n)) - log_delta) / n)
