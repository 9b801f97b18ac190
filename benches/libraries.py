"""The contenders' names, and libraries imported on first use so that any may be absent."""

from importlib import import_module
from importlib.util import find_spec

OURS = "briskmetrics"
SKLEARN = "scikit-learn"
SCIPY = "SciPy"
OTHER_LIBRARIES = ("scors", "rapidstats", "polars-ds", "polarbearings", "XGBoost", "LightGBM")
LIBRARIES = (SKLEARN, SCIPY, *OTHER_LIBRARIES)
HAND_TUNED = ("NumPy", "Numba", "Polars", "DuckDB", "Python loop")
# Yardsticks do other work than the metric, so their answers are not compared.
READ, ARGSORT = "reading the input", "np.argsort"
YARDSTICKS = (READ, ARGSORT)
ONE_CALL = "one function call"
NOT_INSTALLED = "not installed"

MODULES = {
    OURS: "briskmetrics",
    SKLEARN: "sklearn.metrics",
    SCIPY: "scipy.stats",
    "scors": "scors",
    "rapidstats": "rapidstats",
    "polars-ds": "polars_ds",
    "polarbearings": "polarbearings",
    "XGBoost": "xgboost",
    "LightGBM": "lightgbm",
    "NumPy": "numpy",
    "Numba": "numba",
    "Polars": "polars",
    "DuckDB": "duckdb",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
}


def installed(name):
    module = MODULES.get("Numba" if name == READ else name)
    return module is None or find_spec(module.partition(".")[0]) is not None


class LazyModule:
    def __init__(self, name):
        self._name = name

    def __getattr__(self, attribute):
        value = getattr(import_module(self._name), attribute)
        setattr(self, attribute, value)  # later look-ups cost what a real module's do
        return value


sk = LazyModule("sklearn.metrics")
pd = LazyModule("pandas")
pl = LazyModule("polars")
pa = LazyModule("pyarrow")
pq = LazyModule("pyarrow.parquet")
arrow_csv = LazyModule("pyarrow.csv")
pb = LazyModule("polarbearings")
pds = LazyModule("polars_ds")
