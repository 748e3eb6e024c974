"""Bounds from training rows alone, on three public tables, with the pipelines a user would write.

Usage: python benchmarks/training_rows.py --data DIR

DIR holds adult.csv.gz, mushroom.csv.gz and banknote.csv.gz: a header row, the label in a column
called "target", and "?" for a missing cell. A table's target is met if the least bound of each
call is under it.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import genbound
from genbound.models.presets import preset

TARGETS = {"adult": 0.19, "mushroom": 0.03, "banknote": 0.06}
METHODS = ("vc", "occam")


def tree_models(X, n_leaves):
    tree = DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0)
    text = list(X.select_dtypes(exclude="number"))
    one_hot = (OneHotEncoder(handle_unknown="ignore"), text)
    encoder = make_column_transformer(one_hot, remainder="passthrough")
    ready_made = preset("tree").set_params(model__max_leaf_nodes=n_leaves, model__random_state=0)
    return {
        "one-hot pipeline": (make_pipeline(encoder, tree), X),
        "one-hot, depth 5": (make_pipeline(encoder, clone(tree).set_params(max_depth=5)), X),
        "get_dummies": (tree, pd.get_dummies(X)),
        "get_dummies, floats": (tree, pd.get_dummies(X).astype(float)),
        "tree preset": (ready_made, X),
    }


def linear_models(X):
    return {
        "logistic": (LogisticRegression(), X),
        "scaler, logistic": (make_pipeline(StandardScaler(), LogisticRegression()), X),
        "scaler, linear SVM": (make_pipeline(StandardScaler(), LinearSVC()), X),
        "logistic preset": (preset("logistic"), X),
        "linear-svm preset": (preset("linear-svm"), X),
    }


def bound(call, model, X, y, method):
    try:
        return call(model, X, y, method=method).bound
    except genbound.NotApplicableError:
        return float("nan")


def measure(name, X, y):
    n_leaves = 8 if name == "adult" else None
    models = linear_models(X) if name == "banknote" else tree_models(X, n_leaves)
    rows = {}
    for label, (estimator, table) in models.items():
        fitted = clone(estimator).fit(table, y)
        calls = {genbound.certify: estimator, genbound.certify_fitted: fitted}
        rows[label] = {
            (call.__name__, method): bound(call, model, table, y, method)
            for call, model in calls.items()
            for method in METHODS
        }
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, required=True)
    folder, met = parser.parse_args().data, True
    for name, target in TARGETS.items():
        X = pd.read_csv(folder / f"{name}.csv.gz", na_values="?")
        y = X.pop("target")
        bounds = measure(name, X, y)
        met &= all(bounds[call].min(axis=None) < target for call in ("certify", "certify_fitted"))
        print(f"\n{name}: {len(X):,} rows, target {target}")
        print(bounds.to_string(float_format="{:.4f}".format, na_rep="refused"))
        model = "linear-svm" if name == "banknote" else "tree"
        best = genbound.minimize_bound(model, X, y)
        print(f"minimize_bound({model!r}): {best.bound:.4f} at size {best.evidence['size']}")
        auto = genbound.certify("auto", X, y, method="vc")
        print(f"certify('auto', method='vc'): {auto.bound:.4f} at size {auto.evidence['size']}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
