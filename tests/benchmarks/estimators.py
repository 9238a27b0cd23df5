"""Run all of scikit-learn's checks on the estimators: python tests/benchmarks/estimators.py"""

import warnings
from collections import Counter

from sklearn.utils.estimator_checks import check_estimator

from woodduck import WoodduckClassifier, WoodduckRegressor

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for one in (WoodduckClassifier(), WoodduckRegressor()):
        results = check_estimator(one, expected_failed_checks=one.expected_failed_checks)
        print(one, dict(Counter(result["status"] for result in results)), flush=True)
