"""Parse a block of CSV in which nothing is unusual, about three times as fast as Arrow does."""

from collections.abc import Callable

from .. import _core
from .._types import Array as NumpyArray
from .arrow import Array, DataType, from_numpy, pa
from .text_blocks import Block


def plain_columns(
    block: Block, separator: bytes, width: int, types: dict[int, DataType]
) -> dict[int, Array] | None:
    """What Arrow would give, or None if quotes, the number of cells or a number need its care."""
    kinds = [(position, _kind(kind)) for position, kind in types.items()]
    found = _core.plain_columns(block.data, block.lines, ord(separator), width, kinds)
    if found is None:
        return None
    return {
        position: _BUILDERS[kind](*parts)
        for (position, kind), parts in zip(kinds, found, strict=True)
    }


def _kind(kind: DataType) -> str:
    if pa.types.is_dictionary(kind):
        return "coded"
    return "numbers" if pa.types.is_float64(kind) else "texts"


def _texts(offsets: NumpyArray, data: NumpyArray) -> Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def _coded(codes: NumpyArray, offsets: NumpyArray, data: NumpyArray) -> Array:
    return pa.DictionaryArray.from_arrays(from_numpy(codes), _texts(offsets, data), safe=False)


_BUILDERS: dict[str, Callable[..., Array]] = {
    "numbers": from_numpy,
    "coded": _coded,
    "texts": _texts,
}
