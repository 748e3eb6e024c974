"""Certify both stable learners with default arguments, and print each bound beside the error.

Usage: python stability_certificates.py [--data DIR] [--sets NAME ...] [--rbf]

Without --data it runs on 120,000 rows of two unit Gaussians in 5 dimensions, centred at +-0.9 on
each axis. DIR holds NAME.csv.gz, with the labels in the column `target`. The error is the model's
own on all the rows, which it was trained on.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import genbound
from genbound.learners import RegularizedClassifier, StableSGD
from genbound.models.presets import preset
from genbound.results.text import percent_up


def tables(data, names):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=120_000)
    yield "two Gaussians", rng.normal(size=(len(y), 5)) + 0.9 * (2 * y[:, None] - 1), y
    for name in names if data else ():
        frame = pd.read_csv(data / f"{name}.csv.gz", na_values="?")
        yield name, frame.drop(columns="target"), frame["target"].to_numpy()


def measure(learner, method, X, y):
    if isinstance(X, pd.DataFrame):
        learner = preset("stable").set_params(model=learner)
    start = time.process_time()
    try:
        certificate = genbound.certify(learner, X, y, method=method)
    except genbound.NotApplicableError:
        return ["refused", "", "", ""]
    seconds = time.process_time() - start
    return [
        percent_up(certificate.bound),
        f"{certificate.evidence['mean_loss']:.2%}",
        f"{np.mean(certificate.model.predict(X) != y):.2%}",
        f"{seconds:.1f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["mushroom", "phishing", "adult"])
    parser.add_argument("--rbf", action="store_true", help="also try the RBF kernel")
    arguments = parser.parse_args()
    learners = [(RegularizedClassifier(), "stability"), (StableSGD(), "sgd-stability")]
    learners += [(RegularizedClassifier(kernel="rbf"), "stability")] * arguments.rbf
    print("| table | rows | learner | bound | ramp loss | error | processor seconds |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for name, X, y in tables(arguments.data, arguments.sets):
        for learner, method in learners:
            cells = [name, f"{len(y):,}", repr(learner), *measure(learner, method, X, y)]
            print("|", " | ".join(cells), "|", flush=True)
