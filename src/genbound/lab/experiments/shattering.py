"""The labelings that lines give to three and to four points."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from genbound.complexity import Halfspaces
from genbound.lab.experiments.experiment import Findings
from genbound.lab.figures import BLACK, BLUE, GREY, ORANGE, RED, label
from genbound.results.types import Floats

_TRIANGLE = np.array([[0.25, 0.27], [0.75, 0.3], [0.48, 0.75]])
_QUADRANGLE = np.array([[0.25, 0.25], [0.72, 0.28], [0.76, 0.75], [0.28, 0.7]])
_LINES = Halfspaces(n_features=2)
_PITCH = 1.12


def run(rng: np.random.Generator) -> Findings:
    angles = np.sort(rng.uniform(0, 2 * np.pi, 5))
    sets = {
        "3 in a triangle": _TRIANGLE,
        "3 on a line": np.array([[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]]),
        "4 in a quadrangle": _QUADRANGLE,
        "4, one inside the others": np.vstack([_TRIANGLE, _TRIANGLE.mean(axis=0)]),
        "5 at random on a circle": np.column_stack([np.cos(angles), np.sin(angles)]),
    }
    return Findings(
        "A line labels the points on one side +1 and the others -1. A set is shattered if lines "
        "give it every labeling. The counts are exact.",
        {
            "points": list(sets),
            "labelings": [2 ** len(points) for points in sets.values()],
            "realised": [_LINES.count_labelings(points).value for points in sets.values()],
            "shattered": [_LINES.shatters(points).value for points in sets.values()],
        },
        "Some three points are shattered, although not every three. No four are: either one lies "
        "within the others, or two diagonals cross, and no line parts those. So lines in the "
        "plane have VC dimension 3.",
        (partial(_paint, _TRIANGLE), partial(_paint, _QUADRANGLE)),
    )


def _widest_line(points: Floats, labeling: Any) -> tuple[Floats, float]:
    """Return the direction and the offset of a line that leaves room on both sides."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    heights = directions @ (points - 0.5).T
    # The edges of the tile stand in for a class that has no point.
    above = np.where(labeling > 0, heights, 0.55).min(axis=1)
    below = np.where(labeling < 0, heights, -0.55).max(axis=1)
    best = np.argmax(above - below)
    return directions[best], float(above[best] + below[best]) / 2


def _paint(points: Floats, ax: Any) -> None:
    labelings = np.array(list(itertools.product((-1, 1), repeat=len(points))))
    n_columns = int(np.ceil(np.sqrt(len(labelings))))
    corners = _PITCH * np.array([(i % n_columns, -(i // n_columns)) for i in range(len(labelings))])
    square, cells = np.array([[0, 1, 1, 0], [0, 0, 1, 1]]).T, np.mgrid[0:2, 0:2]
    n_missed = 0
    for labeling, corner in zip(labelings, corners, strict=True):
        if _LINES.realizes(points, labeling):
            direction, offset = _widest_line(points, labeling)
            tile = (
                *(cells + corner[:, None, None]),
                np.tensordot(direction, cells - 0.5, 1) - offset,
            )
            ax.contourf(*tile, levels=[-2, 0, 2], colors=[ORANGE, BLUE], alpha=0.18)
            ax.contour(*tile, levels=[0], colors=BLACK, linewidths=1)
            ax.fill(*(square + corner).T, fill=False, edgecolor=GREY, linewidth=0.5)
        else:
            name = None if n_missed else "no line does this"
            ax.fill(*(square + corner).T, fill=False, edgecolor=RED, linewidth=2.5, label=name)
            n_missed += 1
    placed = corners[:, None] + points
    ax.plot(*placed[labelings > 0].T, "o", color=BLUE, label="+1")
    ax.plot(*placed[labelings < 0].T, "s", color=ORANGE, markeredgecolor=BLACK, label="-1")
    ax.set(aspect="equal", xlim=(-0.1, corners[:, 0].max() + 1.1), ylim=(corners[-1, 1] - 0.1, 1.1))
    ax.set_axis_off()
    title = f"{len(points)} points: {len(labelings) - n_missed} of {len(labelings)} labelings"
    label(ax, title, "", "", n_columns=3)
