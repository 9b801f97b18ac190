"""What importing loads, what works without scikit-learn, and what is forwarded to it."""

import os
import pickle
import warnings
from pathlib import Path

import pytest
import sklearn.metrics
from comparing import DROP_IN, assert_close, run_python
from metric_table import CASES, data

import briskmetrics as bm

FORWARDED = sorted({*sklearn.metrics.__all__} - {*bm.__all__, "cluster", "pairwise"})


def test_import_loads_no_other_package():
    program = """
        import sys, numpy
        before = set(sys.modules)
        import briskmetrics
        briskmetrics.f1_score(["a", "b"], ["a", "a"], average="macro")
        print({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """
    assert run_python(program) == "{'briskmetrics'}"


def test_every_metric_works_without_scikit_learn_and_scipy(tmp_path):
    program = f"""
        import pickle, sys
        sys.modules["sklearn"] = sys.modules["scipy"] = None
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from metric_table import CASES, bm, data
        with open("results", "wb") as file:
            pickle.dump([case.run(data(case.kind, 60)) for case in CASES], file)
        try:
            bm.pairwise_distances
        except ImportError as error:
            print(error)
    """
    assert "pairwise_distances needs scikit-learn" in run_python(program, cwd=tmp_path)
    results = pickle.loads((tmp_path / "results").read_bytes())
    assert_close(results, [case.run(data(case.kind, 60)) for case in CASES], rel=0)


def test_other_names_are_scikit_learns_own():
    assert len(FORWARDED) == 16
    for name in FORWARDED:
        assert getattr(bm, name) is getattr(sklearn.metrics, name)
    assert not hasattr(bm, "no_such_score")


def test_the_pairwise_module_is_scikit_learns():
    from briskmetrics.pairwise import PAIRWISE_KERNEL_FUNCTIONS, cosine_similarity

    assert cosine_similarity is sklearn.metrics.pairwise.cosine_similarity
    assert PAIRWISE_KERNEL_FUNCTIONS is sklearn.metrics.pairwise.PAIRWISE_KERNEL_FUNCTIONS
    assert "rbf_kernel" in bm.pairwise.__all__ and not hasattr(bm.pairwise, "no_such_kernel")


def test_drop_in_names_are_ours():
    assert all(getattr(bm, name).__module__ == "briskmetrics" for name in DROP_IN)


THEIRS = """from sklearn.exceptions import UndefinedMetricWarning
        from sklearn.utils._param_validation import InvalidParameterError"""
OURS = """import briskmetrics as bm
        bm.precision_score([1], [0])"""


@pytest.mark.parametrize("imports", [(THEIRS, OURS), (OURS, THEIRS)], ids=["theirs", "ours"])
def test_scikit_learns_handlers_catch_ours_whichever_is_imported_first(imports):
    program = f"""
        import warnings
        {imports[0]}
        {imports[1]}
        for category in UndefinedMetricWarning, bm.UndefinedMetricWarning:
            with warnings.catch_warnings(action="error", category=category):
                try:
                    bm.precision_score([1], [0])
                except category:
                    print("warning")
        for kind in InvalidParameterError, bm.InvalidParameterError, ValueError, TypeError:
            try:
                bm.f1_score([1], [1], average="mean")
            except kind:
                print("error")
    """
    assert run_python(program).split() == ["warning"] * 2 + ["error"] * 4


def test_errors_and_warnings_cross_processes():
    with pytest.raises(bm.InvalidParameterError) as caught:
        bm.f1_score([1], [1], average="mean")
    with warnings.catch_warnings(record=True, action="always") as issued:
        bm.precision_score([1], [0])
    for original in (caught.value, issued[0].message):
        copy = pickle.loads(pickle.dumps(original))
        assert (type(copy), copy.args) == (type(original), original.args)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"OMP_NUM_THREADS": "3"}, "3"),
        ({"OMP_NUM_THREADS": "3", "BRISKMETRICS_NUM_THREADS": "5"}, "5"),
    ],
)
def test_threads_follow_the_environment(variables, expected):
    others = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    program = "import briskmetrics as bm; print(bm.get_num_threads())"
    assert run_python(program, env={**others, **variables}) == expected
