"""Telling whose table or column an object is."""

import sys


def is_instance(value: object, library: str, *classes: str) -> bool:
    """`isinstance` that never imports the library."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))
