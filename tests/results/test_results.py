import dataclasses
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genbound import Assumption, Certificate, InputError, Quantity
from genbound.metrics.losses import ZERO_ONE
from genbound.results.ledger import Ledger, Share
from genbound.results.text import confidence, percent_up, tabulated

seeded = settings(derandomize=True, database=None, deadline=None)
levels = st.floats(1e-300, 1, exclude_max=True)

CERTIFICATE = Certificate(
    bound=0.052001,
    loss=ZERO_ONE,
    class_claims=(),
    call="certify",
    method="holdout",
    route="holdout",
    terms={"observed": 0},
    n_candidates=1,
    theorem="a theorem",
    n_rows=100,
    n_evidence=40,
    evidence={"n_errors": 0},
    findings=("No errors.",),
    assumptions=(Assumption("a", "assumed", "Rows are independent."),),
    ledger=Ledger.divide(0.05, {"the bound": 1}),
    notes=("A label: \x1b[2J\u202eevil\nline",),
    seed=0,
    model_name="a model",
    model=None,
)


@seeded
@given(st.floats(0, 1))
def test_a_printed_rate_is_never_below_the_rate(rate):
    assert 0 <= Fraction(percent_up(rate)[:-1]) / 100 - Fraction(rate) < Fraction(1, 10_000)


@seeded
@given(levels)
def test_a_printed_confidence_is_never_above_the_confidence(delta):
    assert 0 <= 1 - Fraction(repr(delta)) - Fraction(confidence(delta)[:-1]) / 100 < 1e-4


@seeded
@given(levels, st.lists(st.floats(0.01, 100), min_size=1, max_size=8))
def test_shares_never_add_up_to_more_than_delta(delta, weights):
    ledger = Ledger.divide(delta, {str(i): weight for i, weight in enumerate(weights)})
    assert 1 - 1e-12 < sum(Fraction(share.delta) for share in ledger) / Fraction(delta) <= 1


@pytest.mark.parametrize(
    "shares",
    [
        (Share("a", 0.03), Share("b", 0.03)),
        (Share("a", 0.06), Share("b", -0.01)),
        (Share("a", 0.01), Share("a", 0.01)),
    ],
)
def test_a_ledger_that_does_not_add_up_cannot_be_built(shares):
    with pytest.raises(InputError):
        Ledger(0.05, shares)


def test_the_summary_opens_with_one_sentence_and_holds_no_control_characters():
    lines = str(CERTIFICATE).split("\n")
    assert lines[0].startswith("With 95% confidence, this model is wrong on at most 5.21% of")
    assert lines.index("Evidence") < lines.index("Assumptions that you vouch for")
    assert all(line.isprintable() for line in lines)


def test_a_vacuous_certificate_says_so():
    vacuous = dataclasses.replace(CERTIFICATE, bound=1.0)
    assert vacuous.vacuous
    assert "prove nothing" in vacuous.claim
    assert not CERTIFICATE.vacuous


def test_a_certificate_cannot_be_changed_or_hold_a_nan():
    with pytest.raises(dataclasses.FrozenInstanceError):
        CERTIFICATE.bound = 0.0
    with pytest.raises(ValueError, match="between 0 and 1"):
        dataclasses.replace(CERTIFICATE, bound=float("nan"))


def test_a_quantity_is_its_value_among_numbers_and_prints_outward():
    exact, upper, lower = Quantity(3, "exact"), Quantity(2 / 3, "upper"), Quantity(2 / 3, "lower")
    assert (exact, int(exact), float(upper)) == (3, 3, 2 / 3)
    assert upper != lower
    assert (str(upper), str(lower)) == ("at most 0.666667", "at least 0.666666")
    assert [q.certifiable for q in (exact, upper, lower)] == [True, True, False]
    with pytest.raises(InputError, match="kind"):
        Quantity(1, "roughly")


def test_a_table_keeps_each_cell_as_the_text_that_it_is():
    rows = [("007", "1e5"), ("a\nb", "0.10"), ("\x1b[1m", ""), ("猫", "1")]
    assert tabulated(rows, "lr").splitlines() == [
        "007       1e5",
        r"a\nb     0.10",
        r"\x1b[1m",
        "猫          1",
    ]
