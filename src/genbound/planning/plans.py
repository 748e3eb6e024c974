"""`plan`: how many rows it takes to show a target."""

from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from genbound import bounds
from genbound.bounds._arguments import reals
from genbound.planning.power import least_rows, rows_for_class, sizes_for
from genbound.results.arguments import check_delta, check_n_candidates
from genbound.results.errors import InputError
from genbound.results.text import bulleted, confidence, counted, percent_down, wrapped

# What `plan` hands back.

ERROR_RATE = "error rate"


@dataclass(frozen=True, kw_only=True)
class Goal:
    """One claim that a test set is to show, and what it takes.

    Attributes
    ----------
    name : {"error rate", "sensitivity", "specificity"}
        What the claim is about. It rests on all rows, the positive ones or the negative ones.
    target, expected : float
        The value to show, and the true value that the plan supposes.
    delta : float
        The claim's share of the plan's `delta`.
    n_needed : int
        This many such rows, or any larger number, reach the claim's share of the power.
    n_first : int
        The fewest that reach it. Some numbers between the two fall short.
    n_errors_allowed : int
        The most errors among `n_needed` rows with which the claim is shown.
    power : float
        The exact chance of that.
    """

    name: str
    target: float
    expected: float
    delta: float
    n_needed: int
    n_first: int
    n_errors_allowed: int
    power: float

    def __str__(self) -> str:
        unit = {"sensitivity": "positive row", "specificity": "negative row"}.get(self.name, "row")
        side = "most" if unit == "row" else "least"
        text = (
            f"To show that the {self.name} is at {side} {percent(self.target)} when it is truly "
            f"{percent(self.expected)}: {counted(self.n_needed, unit)} with at most "
            f"{counted(self.n_errors_allowed, 'error')}, which has a chance of "
            f"{percent_down(self.power)}."
        )
        if self.n_first < self.n_needed:
            text += f" The power is first reached at {self.n_first:,}, but dips again after that."
        return text


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The rows needed to show some targets. It is a forecast, and not a certificate.

    Attributes
    ----------
    n_rows : int
        This many rows, or any larger number, are enough.
    method : {"holdout", "vc", "rademacher", "stability"}
        As in `certify`. The rows are test rows for the first, and else training rows.
    delta : float
        The chance that any of the claims will be wrong.
    power : float or None
        The least chance that a test set shows all targets together.
    goals : tuple of Goal
        What each claim of a test set takes.
    notes : tuple of str
        What the plan supposes.
    """

    n_rows: int
    method: str
    delta: float
    power: float | None = None
    goals: tuple[Goal, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def n_first(self) -> int | None:
        """The fewest rows that reach the power for the error rate. Some larger numbers do not."""
        return self._of(ERROR_RATE, "n_first")

    @property
    def n_errors_allowed(self) -> int | None:
        """The most errors among `n_rows` rows that show the error rate, if it alone sets them."""
        decisive = self._of(ERROR_RATE, "n_needed") == self.n_rows
        return self._of(ERROR_RATE, "n_errors_allowed") if decisive else None

    @property
    def n_positives(self) -> int | None:
        """The positive rows needed for the sensitivity."""
        return self._of("sensitivity", "n_needed")

    @property
    def n_negatives(self) -> int | None:
        """The negative rows needed for the specificity."""
        return self._of("specificity", "n_needed")

    def summary(self) -> str:
        """The answer, then what it rests on, as text for a terminal."""
        level = f"at {confidence(self.delta)} confidence"
        if self.power is None:
            name = {"vc": "VC", "rademacher": "radius-margin"}.get(self.method, self.method)
            answer = (
                f"The {name} bound needs {counted(self.n_rows, 'training row')} to show "
                f"the target {level}."
            )
        else:
            targets = "the target" if len(self.goals) == 1 else "all targets together"
            answer = (
                f"Plan for {counted(self.n_rows, 'test row')}. That many or more show {targets} "
                f"{level}, with a chance of at least {percent(self.power)}."
            )
        return bulleted({wrapped(answer): [*map(str, self.goals), *self.notes]})[0]

    def to_dict(self) -> dict[str, Any]:
        """The plan as values that `json` can write."""
        counts = ("n_first", "n_errors_allowed", "n_positives", "n_negatives")
        return {
            **asdict(self),
            **{name: getattr(self, name) for name in counts},
            "goals": [asdict(goal) for goal in self.goals],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        return self.summary()

    def _of(self, name: str, count: str) -> int | None:
        return next((getattr(goal, count) for goal in self.goals if goal.name == name), None)


def percent(rate: float) -> str:
    """Write a rate that the user gave as a percentage."""
    return f"{100 * rate:.12g}%"


# Plans for checked targets: the rows of a test set, or those of a bound from training rows.

# A certificate with a positive class makes three claims, with equal shares of delta.
_N_JOINT_CLAIMS = 3


class Aim(NamedTuple):
    """A target and the value expected, as given and as `rates` of error.

    `share` is the chance that a row belongs to the claim's class, where that is left to chance.
    """

    name: str
    target: float
    expected: float
    rates: tuple[float, float]
    share: float | None = None


def plan_test_set(
    aims: list[Aim], joint: bool, power: float, delta: float, n_candidates: int
) -> Plan:
    """Plan for the exact binomial bound."""
    each_delta = delta / (n_candidates * (_N_JOINT_CLAIMS if joint else 1))
    # By the union bound, the claims that can fail to be shown share the chance of that.
    n_open = sum(aim.rates[1] > 0 or aim.share is not None for aim in aims)
    each_power = 1 - (1 - power) / n_open if n_open > 1 else power
    goals, rows = [], []
    for aim in aims:
        sizes = sizes_for(*aim.rates, delta=each_delta, power=each_power)
        given: dict[str, Any] = {"name": aim.name, "target": aim.target, "expected": aim.expected}
        goals.append(Goal(**given, delta=each_delta, **sizes._asdict()))
        if aim.share is None:
            rows.append(sizes.n_needed)
        else:
            rows.append(rows_for_class(*aim.rates, aim.share, delta=each_delta, power=each_power))
    by_count = all(aim.name != ERROR_RATE and aim.share is None for aim in aims)

    notes = []
    if by_count:
        notes.append(
            "These rows are collected class by class. Give prevalence to plan for rows as they "
            "come."
        )
    elif aims[-1].share is not None:
        notes.append("The rows allow for one class turning up less often than its share.")
    if any(aim.rates[1] == 0 for aim in aims):
        notes.append("This supposes that the model never errs. If it may, give the value expected.")
    if joint:
        notes.append(
            "Error rate, sensitivity and specificity each get a third of delta, as in a "
            "certificate with a positive class."
        )
    elif aims[0].name != ERROR_RATE:
        notes.append(
            "The claim gets all of delta. A certificate with a positive class makes three claims: "
            "set joint to plan for that."
        )
    return Plan(
        n_rows=sum(rows) if by_count else max(rows),
        method="holdout",
        delta=delta,
        power=power,
        goals=tuple(goals),
        notes=(*notes, *_candidates_note(n_candidates)),
    )


def plan_training_set(aim: Aim, sizes: dict[str, float], delta: float, n_candidates: int) -> Plan:
    """Plan for the bound that takes these `sizes`. Each of them falls as the rows grow."""
    if (key := frozenset(sizes)) not in _TRAINING_BOUNDS:
        raise InputError(
            "Give vc_dim, or weight_norm with radius, or lipschitz with lam; "
            f"got {', '.join(sizes)}."
        )
    method, loss, bound = _TRAINING_BOUNDS[key]
    n_rows = least_rows(
        lambda n: bound(aim.expected, n, delta=delta / n_candidates, **sizes) <= aim.target,
        aim.target,
    )
    supposed = (
        f"The target is a risk of at most {percent(aim.target)}. The plan supposes a {loss} of "
        f"{percent(aim.expected)} on the training rows, and "
        f"{' and '.join(f'{name} = {size:.12g}' for name, size in sizes.items())}."
    )
    comparison = "A test set usually takes far fewer rows. To plan one, leave those settings out."
    notes = (supposed, comparison, *_candidates_note(n_candidates))
    return Plan(n_rows=n_rows, method=method, delta=delta, notes=notes)


def _regularized(risk: float, n: Any, *, delta: float, lipschitz: float, lam: float) -> Any:
    beta = bounds.regularized_beta(n, lipschitz, lam=lam)
    return bounds.stability(risk, n, beta=beta, delta=delta)


# For each set of sizes: the method, what it reads off the training rows, and its bound.
_TRAINING_BOUNDS: dict[frozenset[str], tuple[str, str, Any]] = {
    frozenset({"vc_dim"}): ("vc", "mean 0-1 loss", bounds.vc),
    frozenset({"weight_norm", "radius"}): ("rademacher", "mean ramp loss", bounds.radius_margin),
    frozenset({"lipschitz", "lam"}): ("stability", "mean loss", _regularized),
}


def _candidates_note(n_candidates: int) -> list[str]:
    shared = f"delta is shared equally among {counted(n_candidates, 'candidate')}."
    return [shared] if n_candidates > 1 else []


# `plan` itself: it checks the targets, and hands them on.


def plan(
    *,
    max_error: float | None = None,
    expected_error: float | None = None,
    min_sensitivity: float | None = None,
    expected_sensitivity: float | None = None,
    min_specificity: float | None = None,
    expected_specificity: float | None = None,
    prevalence: float | None = None,
    joint: bool = False,
    power: float = 0.8,
    delta: float = 0.05,
    n_candidates: int = 1,
    vc_dim: int | None = None,
    weight_norm: float | None = None,
    radius: float | None = None,
    lipschitz: float | None = None,
    lam: float | None = None,
) -> Plan:
    """Find how many rows it takes to show a target.

    Parameters
    ----------
    max_error : float, optional
        The error rate to show.
    expected_error : float, optional
        The error rate that you believe the model has. By default 0, or what the rates of the two
        classes imply. For a VC, margin or stability bound, the mean loss on the training rows.
    min_sensitivity : float, optional
        The sensitivity to show: one minus the share of positive rows that are missed.
    expected_sensitivity : float, optional
        The sensitivity that you believe the model has. By default 1.
    min_specificity : float, optional
        The specificity to show.
    expected_specificity : float, optional
        The specificity that you believe the model has. By default 1.
    prevalence : float, optional
        The share of rows that are positive. Without it, you collect each class by count.
    joint : bool
        Give each claim a third of delta, as a certificate with a positive class does. Several
        targets imply it.
    power : float
        The least chance that the test set shows every target.
    delta : float
        The allowed chance that a claim is wrong.
    n_candidates : int
        How many models will be tried on the same rows.
    vc_dim : int, optional
        Plan training rows for the VC bound with this dimension, instead of a test set.
    weight_norm : float, optional
        With radius, plan training rows for the radius-margin bound.
    radius : float, optional
        The largest norm that a row can have.
    lipschitz : float, optional
        With lam, plan training rows for the stability bound of a regularised learner whose loss
        lies in [0, 1] and has this Lipschitz constant.
    lam : float, optional
        The strength of that learner's penalty.

    Returns
    -------
    Plan
        Its `n_rows` is enough, and so is any larger number.

    Examples
    --------
    >>> found = plan(max_error=0.05, expected_error=0.03, power=0.8)
    >>> found.n_rows, found.n_errors_allowed, found.n_first
    (694, 25, 601)
    >>> plan(min_sensitivity=0.99).n_positives
    299
    """
    delta, power = check_delta(delta), _chance("power", power)
    n_candidates = check_n_candidates(n_candidates)
    positives = _aim("sensitivity", min_sensitivity, expected_sensitivity)
    negatives = _aim("specificity", min_specificity, expected_specificity)
    aims = [*positives, *negatives]
    if prevalence is not None:
        if not aims:
            raise InputError("prevalence matters only with min_sensitivity or min_specificity.")
        prevalence = _chance("prevalence", prevalence)
        aims = [aim._replace(share=prevalence) for aim in positives]
        aims += [aim._replace(share=1 - prevalence) for aim in negatives]
    elif aims and max_error is not None:
        raise InputError(
            "The error rate depends on the mix of classes. Give prevalence, the share of rows "
            "that are positive."
        )
    if max_error is not None and expected_error is None:
        expected_error = sum((aim.share or 0) * aim.rates[1] for aim in aims)
    aims = [*_aim(ERROR_RATE, max_error, expected_error), *aims]
    if not aims:
        raise InputError("Give a target: max_error, min_sensitivity or min_specificity.")

    sizes = {"vc_dim": vc_dim, "weight_norm": weight_norm, "radius": radius}
    sizes |= {"lipschitz": lipschitz, "lam": lam}
    if not (given := {name: _number(name, x) for name, x in sizes.items() if x is not None}):
        return plan_test_set(aims, joint or len(aims) > 1, power, delta, n_candidates)
    if joint or positives or negatives:
        raise InputError("A VC, margin or stability bound is about max_error alone.")
    return plan_training_set(aims[0], given, delta, n_candidates)


def _aim(name: str, target: float | None, expected: float | None) -> list[Aim]:
    """Check one target and the value expected for it. Without a target there is no aim."""
    perfect, word = (0, "error") if name == ERROR_RATE else (1, name)
    target_name = f"{'min' if perfect else 'max'}_{word}"
    if target is None:
        if expected is not None:
            raise InputError(f"expected_{word} needs a target: give {target_name} too.")
        return []
    target = _rate(target_name, target)
    expected = _rate(f"expected_{word}", perfect if expected is None else expected)
    # In decimals, so that a sensitivity of 0.99 is a rate of exactly 0.01.
    most, likely = (float(abs(perfect - Decimal(repr(x)))) for x in (target, expected))
    if most == 0:
        raise InputError(
            f"{target_name} = {perfect} is unreachable: no number of rows shows that a model "
            "never errs. Allow a small rate of errors."
        )
    if most == 1:
        raise InputError(f"{target_name} = {target:g} holds for every model. Ask for more.")
    if likely >= most:
        raise InputError(
            f"{target_name} = {target:g} is unreachable for a model whose {name} is {expected:g}, "
            "with any number of rows. Relax the target, or improve the model."
        )
    return [Aim(name, target, expected, (most, likely))]


def _number(name: str, value: Any) -> float:
    if (number := reals(name, value)).ndim:
        raise InputError(f"{name} must be one number; got {value!r:.60}.")
    return float(number)


def _rate(name: str, value: Any) -> float:
    if 0 <= (rate := _number(name, value)) <= 1:
        return rate
    raise InputError(f"{name} must be between 0 and 1 (write 5% as 0.05); got {rate:g}.")


def _chance(name: str, value: Any) -> float:
    if 0 < (rate := _rate(name, value)) < 1:
        return rate
    raise InputError(f"{name} must be strictly between 0 and 1; got {rate:g}.")
