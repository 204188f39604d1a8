"""The same call to fastroc and to scikit-learn: values, types, warnings and refusals."""

import functools
import inspect
import warnings

import numpy as np
from hypothesis import strategies as st
from sklearn import calibration, metrics

import fastroc

seeds = st.integers(0, 2**32).map(np.random.default_rng)
# scikit-learn's signatures have "warn" for these, and it warns that they will change.
CHANGING_DEFAULTS = {
    "calibration_curve": {"n_bins": 5, "strategy": "uniform"},
    "precision_recall_fscore_support": {"average": None},
}


def pick(rng, options):
    return options[rng.integers(len(options))]


def widened(scores):
    """The same scores in float64, as scikit-learn counts and divides in their float type."""
    return scores.astype(np.float64)


def both(name):
    theirs = getattr(metrics if hasattr(metrics, name) else calibration, name)
    if name in CHANGING_DEFAULTS:
        theirs = functools.wraps(theirs)(functools.partial(theirs, **CHANGING_DEFAULTS[name]))
    return getattr(fastroc, name), theirs


def outcome(function, *args, **kwargs):
    """The result or the kind of refusal, and the names of the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args, **kwargs)
        except ValueError:
            return ValueError, []
    # Where NumPy warns of scikit-learn's division by zero, fastroc warns in its own words.
    names = [w.category.__name__.replace("Runtime", "UndefinedMetric") for w in caught]
    if function.__module__.startswith("fastroc"):
        assert all(w.filename == __file__ for w in caught)
    if function.__name__ == "classification_report":  # scikit-learn warns again for each average.
        names = set(names)
    return result, sorted(names)


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(tuple(ours.values()), tuple(theirs.values()))
    elif isinstance(theirs, float | np.ndarray):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12, strict=True)
    else:
        assert ours == theirs


def assert_drop_in(name, *args, **kwargs):
    assert_same(*(outcome(function, *args, **kwargs) for function in both(name)))


def assert_same_signature(name):
    ours, theirs = (
        [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]
        for function in both(name)
    )
    changing = CHANGING_DEFAULTS.get(name, {})
    theirs = [(key, kind, changing.get(key, x) if x == "warn" else x) for key, kind, x in theirs]
    assert ours == theirs
