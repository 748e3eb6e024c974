"""A stability that holds only on average over seeds: where it may go, and that it is a number."""

import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

from genbound import InputError, Quantity, bounds
from genbound.learners import StableSGD

pytestmark = pytest.mark.filterwarnings("error")

CONVEX = partial(bounds.sgd_convex_beta, lipschitz=1, step_sum=0.5)
NONCONVEX = partial(
    bounds.sgd_nonconvex_beta, lipschitz=0.5, smoothness=1, step_scale=0.01, n_steps=1000
)
FORMS = {
    "number": lambda beta: beta(1000),
    "scaled": lambda beta: 2 * beta(1000) / 0.5 + 0,
    "listed": lambda beta: [0.001, beta(1000)],
    "pickled": lambda beta: pickle.loads(pickle.dumps(beta(1000))),
    "array": lambda beta: beta([1000, 2000]),
    "scaled array": lambda beta: 2 * beta([1000, 2000]),
    "entry": lambda beta: beta([1000, 2000])[0],
    "largest entry": lambda beta: beta([1000, 2000]).max(),
}
HIGH_PROBABILITY = {
    "beta": lambda beta: bounds.stability(0.1, 1000, beta=beta, delta=0.05),
    "row_betas": lambda beta: bounds.sgd_single_run(0.1, beta, n=np.size(beta), delta=0.05),
}


@pytest.mark.parametrize("argument", HIGH_PROBABILITY)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("source", [CONVEX, NONCONVEX], ids=["convex", "nonconvex"])
def test_a_high_probability_bound_warns_and_one_in_expectation_does_not(source, form, argument):
    beta, bound = FORMS[form](source), HIGH_PROBABILITY[argument]
    with pytest.warns(UserWarning, match=f"^{argument} holds only on average") as caught:
        found = bound(beta)
    assert [warning.filename for warning in caught] == [__file__]
    np.testing.assert_array_equal(found, bound(np.asarray(beta)))
    np.testing.assert_allclose(bounds.stable_erm_excess(beta), beta)


def test_a_learners_averaged_beta_bounds_its_excess_risk_and_not_its_risk():
    model = StableSGD(step=0.01, n_epochs=5, radius=1, intercept_scaling=0)
    beta = model.fit([[-1], [1]] * 500, [0, 1] * 500).beta_averaged_
    for given in (beta, [beta], np.array([beta]), pd.Series([beta])):
        assert bounds.stable_erm_excess(given, 0.02) == pytest.approx(0.12)
    assert bounds.stable_erm_excess(beta, delta=0.5) == pytest.approx(0.2)
    with pytest.raises(InputError, match="'expectation'"):
        bounds.stability(0, 1000, beta=beta, delta=0.05)
    assert bounds.stability(0, 1000, beta=model.beta_replace_, delta=0.05) == 1


@pytest.mark.parametrize(
    "beta",
    [Quantity(0.1, "lower"), Quantity(0.1, "estimate"), Quantity(0.1, "expectation", delta=0.1)],
    ids=str,
)
def test_a_bound_in_expectation_still_refuses_what_proves_nothing(beta):
    with pytest.raises(InputError, match=r"^beta "):
        bounds.stable_erm_excess(beta)


def test_the_marked_values_work_as_plain_ones():
    beta, betas = CONVEX(1000), CONVEX([1000, 2000])
    plain, plains = float(beta), np.array(betas.tolist())
    assert (repr(beta), f"{beta:.3g}", hash(beta)) == (repr(plain), "0.001", hash(plain))
    assert json.loads(json.dumps([beta, *betas])) == [plain, *plains]
    assert (beta * np.ones(2)).tolist() == [plain, plain]
    assert beta * 1j == plain * 1j
    assert (repr(betas), str(betas)) == (repr(plains), str(plains))
    assert (betas.mean().item(), betas[1].round(4)) == (plains.mean(), 0.0005)
    assert (betas > 0.0007).any() is np.True_
    assert pd.DataFrame({"beta": betas}).equals(pd.DataFrame({"beta": plains}))
    betas *= 2
    assert betas.tolist() == (2 * plains).tolist()
