"""A pytest plugin that runs scikit-learn's own metric tests against our functions.

pytest -p swap_in --pyargs sklearn.metrics.tests.test_ranking
"""

import sklearn.metrics
from sklearn.metrics import _classification, _ranking, _regression

import briskmetrics

for module in (_classification, _ranking, _regression):
    for name in sklearn.metrics.__all__:
        if getattr(getattr(sklearn.metrics, name), "__module__", None) == module.__name__:
            setattr(sklearn.metrics, name, getattr(briskmetrics.metrics, name))
            setattr(module, name, getattr(briskmetrics.metrics, name))
