"""Ways to hold a column. Each takes an array and returns None if it cannot hold that one."""

import array
import collections
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.values, dtype)


def as_dtype(dtype):
    def convert(values):
        if values.dtype.kind == "U":
            return None
        converted = values.astype(dtype)
        return converted if (converted == values).all() else None

    return convert


def record_field(values):
    records = np.zeros(len(values), [("pad", "u1"), ("field", values.dtype, values.shape[1:])])
    records["field"] = values
    return records["field"]


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def vector(convert):
    return lambda values: convert(values) if values.ndim == 1 else None


def matrix(convert):
    return lambda values: convert(values) if values.ndim == 2 else None


def text(convert):
    return lambda values: convert(values) if values.dtype.kind == "U" else None


def numeric(convert):
    return lambda values: None if values.dtype.kind == "U" else convert(values)


def arrow(values):
    return pa.array(values.tolist())


def sliced(convert):
    return lambda values: convert(np.concatenate([values[[-1] * 3], values, values[[0, 0]]]))[3:-2]


def pieces(convert, values):
    return [convert(part) for part in np.split(values, [1, len(values) // 3])]


def unused_categories(values):
    kinds = np.unique(values).tolist()
    return pd.Categorical(values, ["unused" if values.dtype.kind == "U" else -99, *kinds[::-1]])


def polars(values):
    return pl.Series(values.tolist())


def named(values):
    return {str(i): np.ascontiguousarray(column) for i, column in enumerate(values.T)}


DTYPES = "? i1 u1 i2 u2 i4 u4 u8 f2 f4 f8 g >i2 >i8 >u4 >f4 >f8"
CONTAINERS = {
    "list": np.ndarray.tolist,
    "list_of_numpy": list,
    "tuple": lambda v: tuple(tuple(row) if v.ndim == 2 else row for row in v.tolist()),
    "deque": lambda v: collections.deque(v.tolist()),
    "array_module": vector(numeric(lambda v: array.array(v.dtype.char, v.tolist()))),
    "decimals": vector(numeric(lambda v: [decimal.Decimal(x) for x in v.tolist()])),
    "tensor": Tensor,
    **{f"numpy_{code}": as_dtype(code) for code in DTYPES.split()},
    "numpy_object": lambda v: v.astype(object),
    "numpy_bytes": text(lambda v: v.astype("S")),
    "numpy_string_dtype": text(lambda v: v.astype("T")),
    "numpy_swapped": lambda v: v.astype(v.dtype.newbyteorder()),
    "numpy_strided": lambda v: v.repeat(3, axis=-1)[..., ::3],
    "numpy_reversed": lambda v: np.flip(np.flip(v).copy()),
    "numpy_fortran": matrix(np.asfortranarray),
    "numpy_one_column": vector(lambda v: v[:, None]),
    "numpy_unaligned": unaligned,
    "numpy_record_field": record_field,
    "numpy_nothing_masked": lambda v: np.ma.array(v, mask=False),
    "pandas": lambda v: (pd.Series if v.ndim == 1 else pd.DataFrame)(v, np.arange(len(v))[::-1]),
    "pandas_index": vector(pd.Index),
    "pandas_object": lambda v: pd.Series(v.tolist(), dtype=object),
    "pandas_nullable": vector(lambda v: pd.Series(v).convert_dtypes()),
    "pandas_nullable_frame": lambda v: pd.DataFrame(v).convert_dtypes(),
    "pandas_python_strings": vector(text(lambda v: pd.Series(v, dtype="string[python]"))),
    "pandas_categorical": vector(lambda v: pd.Series(unused_categories(v))),
    "pandas_sparse": vector(numeric(lambda v: pd.Series(pd.arrays.SparseArray(v)))),
    "pandas_arrow": lambda v: pd.Series(pd.arrays.ArrowExtensionArray(arrow(v))),
    "polars": polars,
    "polars_array": matrix(pl.Series),
    "polars_frame": lambda v: pl.DataFrame(named(v.reshape(len(v), -1))),
    "polars_sliced": sliced(polars),
    "polars_chunked": lambda v: pl.concat(pieces(polars, v), rechunk=False),
    "polars_categorical": vector(text(lambda v: polars(v).cast(pl.Categorical))),
    "polars_enum": vector(text(lambda v: polars(v).cast(pl.Enum(["x", *np.unique(v)[::-1]])))),
    "polars_decimal": vector(numeric(lambda v: polars(v).cast(pl.Decimal(20, 10)))),
    "arrow": arrow,
    "arrow_bool": vector(lambda v: sliced(arrow)(v == 1) if set(v.tolist()) == {0, 1} else None),
    "arrow_sliced": sliced(arrow),
    "arrow_chunked": lambda v: pa.chunked_array([arrow(v)[:0], *pieces(sliced(arrow), v)]),
    "arrow_dictionaries": vector(
        lambda v: pa.chunked_array([part.dictionary_encode() for part in pieces(arrow, v)])
    ),
    "arrow_large_string": vector(text(lambda v: arrow(v).cast(pa.large_string()))),
    "arrow_string_view": vector(text(lambda v: pa.array(v.tolist(), pa.string_view()))),
    "arrow_fixed_lists": matrix(
        sliced(lambda v: pa.FixedSizeListArray.from_arrays(arrow(v.ravel()), v.shape[1]))
    ),
    "arrow_table": lambda v: pa.table(named(v.reshape(len(v), -1))),
}


def stored_zeros(values):
    rows, columns = np.indices(values.shape).reshape(2, -1)[:, ::-1]
    return scipy.sparse.csr_array((values[rows, columns], (rows, columns)))


SPARSE = {
    "stored_zeros": stored_zeros,
    **{
        name: getattr(scipy.sparse, name)
        for name in ("csr_array", "csr_matrix", "csc_array", "coo_matrix", "lil_array", "dok_array")
    },
}
