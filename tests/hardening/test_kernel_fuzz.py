"""The extension's entry points end in a result or an ordinary exception, whatever they get."""

import sys

import numpy as np
import pytest
from children import run
from kernel_calls import valid_calls

from briskmetrics import _core


def test_every_entry_point_is_fuzzed():
    names = set()
    for name in _core.__all__:
        member = getattr(_core, name)
        if isinstance(member, type):
            names |= {f"{name}.{method}" for method in vars(member) if method[0] != "_"}
        elif callable(member):
            names.add(name)
    settings = {"get_num_threads", "set_num_threads", "simd_level", "on_too_large"}
    assert names - set(valid_calls(2)) == settings


@pytest.mark.skipif(sys.platform != "linux", reason="caps its memory through /proc")
@pytest.mark.parametrize("part", range(4))
def test_spoiled_arguments(part):
    program = f"""
        from kernel_calls import fuzz, valid_calls
        from children import cap_memory
        # Valid requests for billions of cells are then refused, rather than worked through.
        cap_memory(400 << 20)
        for name in list(valid_calls(2))[{part}::4]:
            fuzz(name, 2000)
    """
    assert run(program) == ""


def test_no_replicates_of_very_many_cells():
    design = _core.Design([2], 0, 3, 3)
    assert len(design.cells(np.zeros(2, np.uint32), None, 2**62)) == 0
