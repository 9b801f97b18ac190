"""The distances and kernels of `sklearn.metrics.pairwise`. Each is scikit-learn's own object."""

import typing as _typing

from ._sklearn.forwarding import imported as _imported

_theirs = _imported("sklearn.metrics.pairwise", __name__)
__all__ = [
    name
    for name, value in vars(_theirs).items()
    if not name.startswith("_") and getattr(value, "__module__", None) == _theirs.__name__
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...
else:

    def __getattr__(name):
        if name.startswith("__") or not hasattr(_theirs, name):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_theirs, name)

    def __dir__():
        return __all__
