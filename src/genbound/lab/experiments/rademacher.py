"""Experiments on Rademacher complexity, and on the covers that bound it."""

from typing import Any

import numpy as np

from genbound import bounds
from genbound.complexity import AllFunctions, Finite, Intervals, Thresholds
from genbound.lab.experiments.experiment import Findings
from genbound.lab.figures import BLACK, BLUE, GREEN, GREY, ORANGE, RED, label, log_ticks

_SIZES = (4, 10, 30, 100, 300, 1_000)
_N_DRAWS, _N_PICTURED = 1_000, 24
_CLASSES = {
    "all functions": (AllFunctions(), BLACK, "D"),
    "3 intervals": (Intervals(3), RED, "s"),
    "1 interval": (Intervals(), GREEN, "^"),
    "thresholds": (Thresholds(), BLUE, "o"),
}
_BOUNDED = "thresholds"

_N, _N_FUNCTIONS = 50, 400
_STEEPNESS = 12
_RADII = np.array([0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3])
_PICTURED_COVER = 7


def run_rademacher(rng: np.random.Generator) -> Findings:
    """Show Rademacher complexity as the best fit to random signs."""
    samples = [rng.random((n, 1)) for n in _SIZES]
    values = {
        name: [family.rademacher(X, n_draws=_N_DRAWS, random_state=rng).value for X in samples]
        for name, (family, _, _) in _CLASSES.items()
    }
    massart = [_CLASSES[_BOUNDED][0].rademacher_bound(X).value for X in samples]
    x, signs = np.arange(1, _N_PICTURED + 1), rng.choice((-1, 1), _N_PICTURED)

    def picture(ax: Any) -> None:
        rows = {"random signs": signs}
        for name in list(_CLASSES)[1:]:
            labelings = _CLASSES[name][0].labelings(x)
            best = labelings[np.argmax(labelings @ signs)]
            rows[f"{name}\nfit: {best @ signs / _N_PICTURED:.2f}"] = best
        table = np.array(list(rows.values()))
        for cells, style, color, name in (
            (table > 0, "o", BLUE, "+1"),
            (table < 0, "s", ORANGE, "-1"),
            (table != signs, "x", BLACK, "differs from the sign"),
        ):
            row, column = np.nonzero(cells)
            ax.plot(x[column], row + 0.2 * (style == "x"), style, color=color, label=name)
        ax.set_yticks(range(len(rows)), list(rows))
        ax.set_ylim(len(rows) - 0.4, -0.6)
        label(ax, "One draw, and each class's best fit", "points, in order", "", n_columns=3)

    def curves(ax: Any) -> None:
        for name, (_, color, marker) in _CLASSES.items():
            ax.loglog(_SIZES, values[name], marker=marker, color=color, label=name)
        ax.plot(_SIZES, massart, "--", color=BLUE, label=f"{_BOUNDED}: Massart's bound")
        log_ticks(ax.xaxis, _SIZES)
        log_ticks(ax.yaxis, (0.05, 0.1, 0.2, 0.5, 1))
        label(ax, "The mean over draws", "points, n", "Rademacher complexity", n_columns=2)

    return Findings(
        "Each of n points on a line gets a random sign. A function's fit is the mean of its output "
        "times the sign. The Rademacher complexity is the best fit in the class, averaged over "
        f"the signs: over all of them for few points, and else over {_N_DRAWS:,} draws.",
        {"n": _SIZES, **values, f"{_BOUNDED}: Massart": massart},
        "A richer class fits noise better. For a class of finite VC dimension the fit falls like "
        "1 / sqrt(n). The class of all functions fits any noise, so its fit to real labels shows "
        "nothing. Massart's bound needs only the count of labelings, and is larger.",
        (picture, curves),
    )


def run_covers(rng: np.random.Generator) -> Findings:
    """Cover a class of functions, and bound its complexity by the cover."""
    x = np.sort(rng.random(_N))
    outputs = np.tanh(_STEEPNESS * (x - np.linspace(0, 1, _N_FUNCTIONS)[:, None]))
    family = Finite(outputs, scores=True)
    covers = [family.covering_number(None, radius) for radius in _RADII]
    sizes = np.array([cover.value for cover in covers])
    bound = np.asarray(bounds.covering_rademacher(_N, scale=_RADII, log_cover=np.log(sizes)))
    complexity = family.rademacher(n_draws=4_000, random_state=rng).value

    def picture(ax: Any) -> None:
        ax.plot(x, outputs[::5].T, color=GREY, linewidth=0.4)[0].set_label("the class")
        ax.plot(x, covers[_PICTURED_COVER].witness.T, color=BLUE, linewidth=2.5)[0].set_label(
            "its cover"
        )
        title = f"{sizes[_PICTURED_COVER]} functions cover it at radius {_RADII[_PICTURED_COVER]}"
        label(ax, title, "x", "f(x)", n_columns=2)

    def counts(ax: Any) -> None:
        ax.semilogy(_RADII, sizes, "o-", color=BLUE)
        log_ticks(ax.yaxis, (3, 10, 30, 100, _N_FUNCTIONS))
        label(ax, "A wider radius needs fewer", "radius, a", "covering number, N")

    def trade(ax: Any) -> None:
        ax.plot(_RADII, bound, "o-", color=RED, label="bound: a + √(2 ln N / n)")
        ax.axhline(bound[0], color=GREEN, linestyle="--", label="counting every function")
        ax.axhline(complexity, color=BLACK, linestyle=":", label="the complexity, estimated")
        ax.set_ylim(bottom=0)
        label(ax, "The bound is least at a small radius", "radius, a", "Rademacher complexity")

    return Findings(
        f"{_N_FUNCTIONS} smooth steps, tanh({_STEEPNESS} (x - t)), on {_N} random points. A cover "
        "has a member within the radius of every function, in mean absolute difference. The "
        f"class's Rademacher complexity is about {complexity:.2f}.",
        {"radius": _RADII, "covering number": sizes, "bound on the complexity": bound},
        f"Counting all {sizes[0]} functions bounds the complexity by {bound[0]:.2f}. Most are "
        f"near copies: {sizes[bound.argmin()]} of them cover the rest at radius "
        f"{_RADII[bound.argmin()]:g}, which gives {bound.min():.2f}. A wider radius costs more "
        "than the smaller count saves. A cover also works for a class that is infinite.",
        (picture, counts, trade),
    )
