"""Changes what a function does while it stays the same object.

Other modules hold their own references to scikit-learn's functions: from imports, in scorers, and
as default arguments. Rebinding names would miss some when patching, and leave ours behind in others
when unpatching. So the function gets other code instead.
"""

import functools
import types
from collections.abc import Callable

type Handler = Callable[[tuple[object, ...], dict[str, object]], object]


@functools.cache
def _forwarding_code(cells: int) -> types.CodeType:
    """A function's closure is fixed, so its new code must have as many free variables."""
    free = ", ".join(f"cell{number}" for number in range(cells))
    source = (
        f"def outer({free}):\n"
        "    def patched(*args, _briskmetrics, **kwargs):\n"
        "        return _briskmetrics(args, kwargs)\n"
        f"        [{free}]\n"
        "    return patched"
    )
    names: dict[str, Callable[..., types.FunctionType]] = {}
    exec(compile(source, "<briskmetrics.patch_sklearn>", "exec"), names)
    return names["outer"](*range(cells)).__code__


class Replacement:
    """For a decorated function, whose signature is that of `__wrapped__` and so stays as it is."""

    def __init__(self, function: types.FunctionType) -> None:
        self.function = function
        # A copy that goes on doing what the function did.
        self.original = types.FunctionType(
            function.__code__,
            function.__globals__,
            function.__name__,
            function.__defaults__,
            function.__closure__,
            function.__kwdefaults__,
        )

    def install(self, handler: Handler) -> None:
        """From now on, calls go to `handler(args, kwargs)`."""
        # In this order, a call on another thread works at any moment.
        defaults = self.original.__kwdefaults__ or {}
        self.function.__kwdefaults__ = defaults | {"_briskmetrics": handler}
        self.function.__code__ = _forwarding_code(len(self.original.__closure__ or ()))

    def remove(self) -> None:
        self.function.__code__ = self.original.__code__
        self.function.__kwdefaults__ = self.original.__kwdefaults__
