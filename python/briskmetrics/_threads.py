"""How many threads and which vector instructions the kernels use."""

from . import _core
from ._options import check_integer


def set_num_threads(count: int | None) -> None:
    """Limits the threads of each call. Results have the same bits on any number of them.

    Args:
        count: From 1 to 1,024. None restores the default: `BRISKMETRICS_NUM_THREADS`, else
            `OMP_NUM_THREADS`, else one thread for each core that the process may use.

    Raises:
        InvalidParameterError: For any other count.

    Examples:
        >>> set_num_threads(1)
        >>> get_num_threads()
        1
        >>> set_num_threads(None)
    """
    _core.set_num_threads(0 if count is None else check_integer("count", count, 1, 1024))


def get_num_threads() -> int:
    """The most threads that one call will use.

    Returns:
        The count that `set_num_threads` set, or its default.

    Examples:
        >>> get_num_threads() >= 1
        True
    """
    return _core.get_num_threads()


def simd_level() -> str:
    """The vector instructions in use. `BRISKMETRICS_SIMD=avx2` or `baseline` caps them.

    Returns:
        "avx512", "avx2", "neon" or "baseline".

    Examples:
        >>> simd_level() in ("avx512", "avx2",  "neon", "baseline")
        True
    """
    return _core.simd_level()
