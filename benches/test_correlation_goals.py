"""The correlations, beside SciPy."""

from .cases import cell
from .libraries import SCIPY
from .test_goals import check_speed, for_each

GOALS = {cell(name, 1e6): {(SCIPY,): 5} for name in ("pearson", "spearman", "kendall")}


@for_each(GOALS)
def test_correlation(job, goals, benchmark, verdicts):
    check_speed(job, goals, benchmark, verdicts, patience=1.5)
