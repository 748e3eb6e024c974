"""Recognising a model by its exact type and settings. Anything else may predict in its own way."""

import inspect
import re
from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC, NuSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from genbound.results.errors import InputError, NotApplicableError

# The settings and tree nodes that the readers know, from scikit-learn's source, 1.6 to 1.10.
#
# Before you add one, read what it does in `fit` and `predict`, and see that every proof about its
# type survives. An entry for a setting has one of these forms.
#
#     name        any value but text
#     name+a|b    any value but text, or one of these words
#     name=a|b    only a value that prints as one of these
#     name+*      any value

_FITTING = "max_iter n_jobs random_state tol verbose warm_start"
_WEIGHTS = "class_weight+balanced"
_GROWING = (
    "ccp_alpha max_depth max_features+log2|sqrt max_leaf_nodes min_impurity_decrease "
    "min_samples_leaf min_samples_split min_weight_fraction_leaf random_state"
)
# A split on a set of categories can cut the rows in any way.
_TREE = f"{_GROWING} categorical_features=None monotonic_cst"
_VOTER = f"{_TREE} {_WEIGHTS}|balanced_subsample criterion+entropy|gini|log_loss"
_BAGS = "bootstrap max_samples n_estimators n_jobs oob_score random_state verbose warm_start"
_STOPPING = "n_iter_no_change validation_fraction"
_LOGISTIC = (
    f"{_FITTING} {_WEIGHTS} dual+deprecated fit_intercept intercept_scaling+deprecated "
    "multi_class=auto|deprecated|multinomial|ovr penalty=None|deprecated|elasticnet|l1|l2 "
    "solver=auto|lbfgs|liblinear|newton-cd|newton-cd-gram|newton-cg|newton-cholesky|sag|saga"
)
_DESCENT = (
    f"{_FITTING} {_STOPPING} alpha early_stopping eta0 fit_intercept l1_ratio "
    "penalty=None|elasticnet|l1|l2 shuffle"
)
_SGD = (
    f"{_DESCENT} average epsilon learning_rate=adaptive|constant|invscaling|optimal|pa1|pa2 "
    "power_t loss=epsilon_insensitive|huber|squared_epsilon_insensitive|squared_error"
)
_RIDGE = (
    "alpha copy_X fit_intercept max_iter positive random_state tol "
    "solver=auto|cholesky|lbfgs|lsqr|sag|saga|sparse_cg|svd"
)
_RIDGE_CV = "alphas cv fit_intercept scoring+* store_cv_results store_cv_values+deprecated"
_LIBLINEAR = "C dual+auto fit_intercept intercept_scaling max_iter random_state tol verbose"
_LIBSVM = (
    "cache_size coef0 degree gamma+auto|scale kernel+linear|poly|precomputed|rbf|sigmoid "
    "max_iter shrinking tol verbose"
)
_SVC = (
    f"{_LIBSVM} {_WEIGHTS} break_ties decision_function_shape=ovo|ovr probability+deprecated "
    "random_state"
)
_BRANCHING = "n_jobs transformer_weights verbose verbose_feature_names_out+*"
_ENCODING = "categories+auto dtype+* max_categories min_frequency"
_SVD = "n_oversamples power_iteration_normalizer=LU|OR|QR|auto|none random_state tol"
_PROJECTING = "compute_inverse_components eps n_components+auto random_state"
_ELIMINATING = "estimator importance_getter+* step verbose"
_NEIGHBOURS = (
    "algorithm=auto|ball_tree|brute|kd_tree leaf_size metric+* metric_params n_jobs p "
    "weights+distance|uniform"
)
_SEARCH = (
    "cv error_score+raise estimator n_jobs pre_dispatch+* refit+* return_train_score scoring+* "
    "verbose"
)
_HALVING = (
    f"{_SEARCH} aggressive_elimination factor max_resources+auto min_resources+exhaust|smallest "
    "random_state resource+*"
)

SETTINGS = {
    "DecisionTreeClassifier ExtraTreeClassifier": f"{_VOTER} splitter=best|random",
    "DecisionTreeRegressor": (
        f"{_TREE} criterion+absolute_error|friedman_mse|poisson|squared_error splitter=best|random"
    ),
    "ExtraTreesClassifier RandomForestClassifier": f"{_VOTER} {_BAGS}",
    "BaggingClassifier": f"{_BAGS} bootstrap_features estimator max_features",
    "AdaBoostClassifier": (
        "algorithm=SAMME|deprecated estimator learning_rate n_estimators random_state"
    ),
    "GradientBoostingClassifier": (
        f"{_GROWING} {_STOPPING} criterion=deprecated|friedman_mse|squared_error init+zero "
        "learning_rate loss=exponential|log_loss n_estimators subsample tol verbose warm_start"
    ),
    "HistGradientBoostingClassifier": (
        f"{_WEIGHTS} {_STOPPING} categorical_features+from_dtype early_stopping+auto "
        "interaction_cst+no_interactions|pairwise l2_regularization learning_rate loss+log_loss "
        "max_bins max_depth max_features max_iter max_leaf_nodes min_samples_leaf monotonic_cst "
        "random_state scoring+* tol verbose warm_start"
    ),
    "DummyClassifier": (
        "constant+* random_state strategy=constant|most_frequent|prior|stratified|uniform"
    ),
    "MLPClassifier": (
        f"{_STOPPING} activation=identity|logistic|relu|tanh alpha batch_size+auto beta_1 beta_2 "
        "early_stopping epsilon hidden_layer_sizes learning_rate=adaptive|constant|invscaling "
        "learning_rate_init max_fun max_iter momentum nesterovs_momentum power_t random_state "
        "shuffle solver=adam|lbfgs|sgd tol verbose warm_start"
    ),
    "LinearDiscriminantAnalysis": (
        "covariance_estimator n_components priors shrinkage+auto solver=eigen|lsqr|svd "
        "store_covariance tol"
    ),
    "LogisticRegression": f"{_LOGISTIC} C+deprecated alpha l1_ratio",
    "LogisticRegressionCV": (
        f"{_LOGISTIC} Cs+deprecated alphas cv l1_ratios+warn refit scoring+* "
        "use_legacy_attributes+deprecated|warn"
    ),
    "Perceptron": f"{_DESCENT} {_WEIGHTS}",
    "SGDClassifier": f"{_SGD}|hinge|log_loss|modified_huber|perceptron|squared_hinge {_WEIGHTS}",
    "SGDRegressor": _SGD,
    "LinearRegression": "copy_X fit_intercept n_jobs positive tol",
    "Ridge": _RIDGE,
    "RidgeClassifier": f"{_RIDGE} {_WEIGHTS}",
    "RidgeCV": f"{_RIDGE_CV} alpha_per_target gcv_mode+auto|eigen|svd",
    "RidgeClassifierCV": f"{_RIDGE_CV} {_WEIGHTS}",
    "KernelRidge": "alpha coef0 degree gamma kernel+* kernel_params",
    "LinearSVC": (
        f"{_LIBLINEAR} {_WEIGHTS} loss=hinge|squared_hinge multi_class=crammer_singer|ovr "
        "penalty=l1|l2"
    ),
    "LinearSVR": f"{_LIBLINEAR} epsilon loss=epsilon_insensitive|squared_epsilon_insensitive",
    "SVC": f"{_SVC} C",
    "NuSVC": f"{_SVC} nu",
    "SVR": f"{_LIBSVM} C epsilon",
    "NuSVR": f"{_LIBSVM} C nu",
    "KNeighborsClassifier KNeighborsRegressor": f"{_NEIGHBOURS} n_neighbors",
    "RadiusNeighborsClassifier": f"{_NEIGHBOURS} outlier_label+* radius",
    "RadiusNeighborsRegressor": f"{_NEIGHBOURS} radius",
    "Pipeline": "memory+* steps transform_input verbose",
    "FeatureUnion": f"{_BRANCHING} transformer_list",
    "ColumnTransformer": (
        f"{_BRANCHING} force_int_remainder_cols+deprecated remainder+drop|passthrough "
        "sparse_threshold transformers"
    ),
    "make_column_selector": "dtype_exclude+* dtype_include+* pattern+*",
    "GridSearchCV": f"{_SEARCH} param_grid",
    "RandomizedSearchCV": f"{_SEARCH} n_iter param_distributions random_state",
    "HalvingGridSearchCV": f"{_HALVING} param_grid",
    "HalvingRandomSearchCV": f"{_HALVING} n_candidates+exhaust param_distributions",
    "SimpleImputer": (
        "add_indicator copy fill_value+* keep_empty_features missing_values+* "
        "strategy+constant|mean|median|most_frequent"
    ),
    "OneHotEncoder": (
        f"{_ENCODING} drop+first|if_binary feature_name_combiner+concat sparse_output "
        "handle_unknown=error|ignore|infrequent_if_exist|warn"
    ),
    "OrdinalEncoder": (
        f"{_ENCODING} encoded_missing_value handle_unknown=error|use_encoded_value unknown_value"
    ),
    "MaxAbsScaler": "clip copy",
    "MinMaxScaler": "clip copy feature_range",
    "RobustScaler": "copy quantile_range unit_variance with_centering with_scaling",
    "StandardScaler": "copy with_mean with_std",
    "PowerTransformer": "copy method=box-cox|yeo-johnson standardize",
    "QuantileTransformer": (
        "copy ignore_implicit_zeros n_quantiles output_distribution=normal|uniform random_state "
        "subsample"
    ),
    "PolynomialFeatures": "degree include_bias interaction_only order=C|F",
    "FastICA": (
        "algorithm=deflation|parallel fun+cube|exp|logcosh fun_args max_iter n_components "
        "random_state tol w_init whiten+arbitrary-variance|unit-variance whiten_solver=eigh|svd"
    ),
    "IncrementalPCA": "batch_size copy n_components whiten",
    "PCA": (
        f"{_SVD} copy iterated_power+auto n_components+mle whiten "
        "svd_solver=arpack|auto|covariance_eigh|full|randomized"
    ),
    "TruncatedSVD": f"{_SVD} algorithm=arpack|randomized n_components n_iter",
    "GaussianRandomProjection": _PROJECTING,
    "SparseRandomProjection": f"{_PROJECTING} dense_output density+auto",
    "GenericUnivariateSelect": "mode=fdr|fpr|fwe|k_best|percentile param+all score_func",
    "SelectFdr SelectFpr SelectFwe": "alpha score_func",
    "SelectKBest": "k+all score_func",
    "SelectPercentile": "percentile score_func",
    "RFE": f"{_ELIMINATING} n_features_to_select",
    "RFECV": f"{_ELIMINATING} cv min_features_to_select n_jobs scoring+*",
    "SelectFromModel": "estimator importance_getter+* max_features norm_order prefit threshold+*",
    "SequentialFeatureSelector": (
        "cv direction=backward|forward estimator n_features_to_select+auto n_jobs scoring+* tol"
    ),
    "VarianceThreshold": "threshold",
    "AdditiveChi2Sampler": "sample_interval sample_steps",
    "Binarizer": "copy threshold",
    "Normalizer": "copy norm=l1|l2|max",
    "FeatureHasher": "alternate_sign dtype+* input_type=dict|pair|string n_features",
    "HashingVectorizer": (
        "alternate_sign analyzer+char|char_wb|word binary decode_error=ignore|replace|strict "
        "dtype+* encoding+* input=content|file|filename lowercase n_features ngram_range "
        "norm=None|l1|l2 preprocessor stop_words+english strip_accents+ascii|unicode "
        "token_pattern+* tokenizer"
    ),
    "FunctionTransformer": (
        "accept_sparse check_inverse feature_names_out+one-to-one func inv_kw_args inverse_func "
        "kw_args validate"
    ),
}

# The fields of a node, in ordinary trees and then in histogram boosting.
NODE_FIELDS = frozenset(
    {
        *("left_child", "right_child", "feature", "threshold", "missing_go_to_left", "impurity"),
        *("n_node_samples", "weighted_n_node_samples", "left_cat_bitset", "split_kind"),
        *("left", "right", "feature_idx", "num_threshold", "bin_threshold", "value", "count"),
        *("gain", "depth", "is_leaf", "is_categorical", "bitset_idx"),
    }
)
# The values that stand for a leaf, or for comparing one feature with a threshold.
_NODE_KINDS = {"split_kind": (-1, 0), "is_categorical": (0,), "is_leaf": (0, 1)}


SVCS = {NuSVC, SVC}
TREES = {DecisionTreeClassifier, ExtraTreeClassifier}

_KNOWN = {
    kind: {
        name: (sign == "=", words.split("|") if sign else [])
        for name, sign, words in re.findall(r"(\w+)([+=]?)(\S*)", settings)
    }
    for kinds, settings in SETTINGS.items()
    for kind in kinds.split()
}
# Code and plain data that bring no rows of their own, and that a clone resets.
_KNOWN_PACKAGES = {
    *("builtins", "collections", "datetime", "decimal", "fractions", "functools", "genbound"),
    *("joblib", "numpy", "pandas", "pathlib", "scipy", "sklearn"),
}
_WAY_OUT = "method='holdout', which does not read the model"


def is_exactly(model: Any, kinds: Collection[type]) -> bool:
    """Say whether a model has one of these very types, known settings, and no replaced method."""
    kind = type(model)
    if kind not in kinds or any(callable(getattr(kind, name, None)) for name in vars(model)):
        return False
    own = kind.__module__.startswith("genbound.")
    return own or (kind.__name__ in _KNOWN and not _unknown_setting(model))


def is_foreign(part: Any) -> bool:
    """Say whether a part is code from outside, or an object whose class is."""
    owner = part if inspect.isroutine(part) or isinstance(part, type) else type(part)
    return (getattr(owner, "__module__", None) or "").partition(".")[0] not in _KNOWN_PACKAGES


def require_exactly(model: Any, kinds: Collection[type]) -> None:
    """Refuse any model but one of these very types with known settings and all its own methods."""
    if not is_exactly(model, kinds):
        refuse_unknown_settings(model)
        plain = " or ".join(sorted(kind.__name__ for kind in kinds))
        raise NotApplicableError(
            f"This {type(model).__name__} is not a plain {plain}. A subclass, or a model with a "
            "replaced method, may predict in its own way. Use the plain estimator, or "
            "method='holdout'."
        )


def refuse_unknown_settings(*models: Any) -> None:
    """Name the setting for which `is_exactly` turns one of these down, if a setting is why."""
    for model in models:
        if reason := _unknown_setting(model):
            if hasattr(model, "_parameter_constraints") and not hasattr(model, "n_features_in_"):
                _refuse_mistakes(model)
            raise NotApplicableError(f"genbound cannot read this {type(model).__name__}: {reason}.")


def known_nodes(nodes: NDArray[Any], model: Any) -> NDArray[Any]:
    """Return a tree's array of nodes, unless one may do more than compare with a threshold."""
    for name in nodes.dtype.names or ():
        if name not in NODE_FIELDS:
            unknown = f"the field {name!r}"
        elif name in _NODE_KINDS and (odd := np.setdiff1d(nodes[name], _NODE_KINDS[name])).size:
            unknown = f"{name}={odd[0]}"
        else:
            continue
        raise NotApplicableError(
            f"genbound cannot read this {type(model).__name__}: its nodes have {unknown}, so they "
            f"may do more than compare a feature with a threshold. Use {_WAY_OUT}."
        )
    return nodes


def _refuse_mistakes(model: Any) -> None:
    """A value that scikit-learn itself turns down is bad input, under any method."""
    try:
        model._validate_params()
    except ValueError as error:
        raise InputError(str(error)) from error


def _unknown_setting(model: Any) -> str | None:
    kind = type(model)
    known = _KNOWN.get(kind.__name__)
    if known is None or not kind.__module__.startswith("sklearn."):
        return None
    for name in _setting_names(kind.__init__):
        value = getattr(model, name, None)
        # Even at its default: a release may add a setting in order to change what is done.
        if name not in known:
            return (
                f"it does not know the setting {name}, which may change the model at any value. "
                f"Use a newer genbound, an older scikit-learn, or {_WAY_OUT}"
            )
        closed, words = known[name]
        if (closed or isinstance(value, str)) and words != ["*"] and str(value) not in words:
            other = f"{name}={' or '.join(words)}" if closed else f"another {name}"
            return f"no theorem here covers {name}={value!r:.60}. Use {other}, or {_WAY_OUT}"
    return None


@cache
def _setting_names(constructor: Any) -> list[str]:
    return list(inspect.signature(constructor).parameters)[1:]
