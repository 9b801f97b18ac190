"""Which calls of a patched function we answer, and which go to scikit-learn's own code."""

import contextvars
import inspect
from collections.abc import Callable

import sklearn

# Set while an original runs, so that the functions that it calls are the originals too.
_in_original = contextvars.ContextVar("in_original", default=False)


def _is_on_a_device(value: object) -> bool:
    # The class is asked, because a frame would answer with its column of that name.
    if hasattr(type(value), "__cuda_array_interface__") and not hasattr(type(value), "device"):
        return True
    return hasattr(type(value), "device") and "cpu" not in str(value.device).lower()  # type: ignore[attr-defined]


class Router:
    """The installed scikit-learn may be older or newer than the one whose signatures we have."""

    def __init__(
        self,
        ours: Callable[..., object],
        theirs: Callable[..., object],
        signature: inspect.Signature,
    ) -> None:
        self.ours, self.theirs = ours, theirs
        own = inspect.signature(ours).parameters
        shared = [
            p for p in signature.parameters.values() if p.name in own and own[p.name].kind == p.kind
        ]
        self.keywords = {each.name for each in shared} | ({"n_jobs"} if "kwds" in own else set())
        self.defaults = {
            each.name: each.default
            for each in shared
            if each.kind is each.KEYWORD_ONLY and repr(each.default) != repr(own[each.name].default)
        }

    def _is_ours(self, args: tuple[object, ...], kwargs: dict[str, object]) -> bool:
        return (
            kwargs.keys() <= self.keywords
            and not _in_original.get()
            and not sklearn.get_config()["array_api_dispatch"]
            and not any(map(_is_on_a_device, (*args, *kwargs.values())))
        )

    def __call__(self, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        if self._is_ours(args, kwargs):
            try:
                return self.ours(*args, **self.defaults | kwargs)
            except ValueError, TypeError, NotImplementedError:
                pass  # scikit-learn may accept what we refuse. If not, the error is its own.
        token = _in_original.set(True)
        try:
            return self.theirs(*args, **kwargs)
        finally:
            _in_original.reset(token)
