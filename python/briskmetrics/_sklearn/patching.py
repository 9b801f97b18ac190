"""Makes scikit-learn's own metric functions run ours, here and in joblib's workers."""

import functools
import inspect
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import cast

from .. import _metrics
from .._errors import public
from .forwarding import imported
from .replacing import Replacement

# What `joblib.delayed` gives: a function and its arguments.
type Call = tuple[Callable[..., object], tuple[object, ...], dict[str, object]]

_MODULES = ("sklearn.metrics", "sklearn.metrics.cluster", "sklearn.calibration")
# Older versions take another quantile in these, and a patch must not change their results.
_SINCE = {"median_absolute_error": (1, 8), "d2_pinball_score": (1, 9)}
_lock = threading.RLock()
# Who needs the patch: the user, and each task of a patched process that is running in this one.
_holders: set[object] = set()
_USER = "user"


class _Patch:
    def __init__(self) -> None:
        modules = [imported(name, "briskmetrics.patch_sklearn") for name in _MODULES]
        import joblib  # type: ignore[import-untyped]
        import sklearn

        from .routing import Router

        self._parallel = joblib.Parallel
        self.functions: list[tuple[Replacement, Router]] = []
        version = tuple(map(int, sklearn.__version__.split(".")[:2]))
        found = {
            name: function
            for module in modules
            for name, function in vars(module).items()
            if name in _metrics.__all__ and version >= _SINCE.get(name, version)  # type: ignore[attr-defined]
        }
        for name, function in found.items():
            replacement, signature = Replacement(function), inspect.signature(function)
            router = Router(getattr(_metrics, name), replacement.original, signature)
            self.functions.append((replacement, router))

    def install(self) -> None:
        for replacement, router in self.functions:
            replacement.install(router)
        self._run_tasks = self._parallel.__call__
        self._parallel.__call__ = _carrying_the_patch(self._run_tasks)

    def remove(self) -> None:
        for replacement, _ in self.functions:
            replacement.remove()
        self._parallel.__call__ = self._run_tasks


_patch = functools.cache(_Patch)


def _hold(holder: object) -> None:
    with _lock:
        if not _holders:
            _patch().install()
        _holders.add(holder)


def _release(holder: object) -> None:
    with _lock:
        if _holders == {holder}:
            _patch().remove()
        _holders.discard(holder)


def _run_patched(function: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    """joblib reuses its workers, so the patch lasts only as long as the task."""
    _hold(task := object())
    try:
        return function(*args, **kwargs)
    finally:
        _release(task)


class _Task:
    """A function that takes the patch along if it is sent to another process."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[object, ...]:
        return functools.partial, (_run_patched, self.function)


def _tasks(calls: Iterable[Call]) -> Iterator[Call]:
    return ((_Task(function), args, kwargs) for function, args, kwargs in calls)


class _SizedTasks:
    """joblib reports progress against a length. A list would use up a progress bar at once."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self.calls = calls

    def __iter__(self) -> Iterator[Call]:
        return _tasks(self.calls)

    def __len__(self) -> int:
        return len(cast(Sized, self.calls))


def _carrying_the_patch[P, R](run: Callable[[P, Iterable[Call]], R]) -> Callable[..., R]:
    @functools.wraps(run)
    def run_tasks(self: P, iterable: Iterable[Call]) -> R:
        if not _holders:  # Somebody kept this function.
            return run(self, iterable)
        return run(self, _SizedTasks(iterable) if isinstance(iterable, Sized) else _tasks(iterable))

    return run_tasks


@public
def patch_sklearn() -> None:
    """Makes scikit-learn's metric functions run ours, until `unpatch_sklearn`.

    That reaches every use of them: names that were imported earlier, strings such as
    `scoring="roc_auc"`, `score` methods, displays, and tasks that joblib sends to its workers.
    Input that we refuse, arrays on a device and array API dispatch go to the original. A second
    call changes nothing.

    Raises:
        ImportError: Without scikit-learn.

    Examples:
        >>> from sklearn.metrics import accuracy_score
        >>> patch_sklearn()
        >>> accuracy_score([0, 1, 1, 1], [0, 1, 1, 0])
        0.75
        >>> unpatch_sklearn()
    """
    _hold(_USER)


@public
def unpatch_sklearn() -> None:
    """Undoes `patch_sklearn`, however often that was called. Without a patch it does nothing.

    Examples:
        >>> import sklearn.metrics
        >>> original = sklearn.metrics.f1_score
        >>> patch_sklearn()
        >>> unpatch_sklearn()
        >>> sklearn.metrics.f1_score is original
        True
    """
    _release(_USER)
