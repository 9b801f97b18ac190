"""Do the next pieces of work on other threads while the caller uses the current one."""

import collections
import functools
import itertools
from collections.abc import Callable, Generator, Iterable
from contextlib import closing


def run_ahead[T](calls: Iterable[Callable[[], T]], threads: int) -> Generator[T]:
    """The results of `calls` in order, with at most `threads` of them started early.

    No thread starts until a second is asked for: many files are small, and many a look is short.
    """
    calls = iter(calls)
    yield from (call() for call in itertools.islice(calls, 1))
    if (call := next(calls, None)) is None:
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: collections.deque[Future[T]] = collections.deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="briskmetrics-read")
    try:
        while call is not None:
            pending.append(pool.submit(call))
            if len(pending) > threads:
                yield pending.popleft().result()
            call = next(calls, None)
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def read_ahead[T](items: Generator[T]) -> Generator[T]:
    """The same items, each after the second produced while the one before it is in use."""
    calls = itertools.repeat(functools.partial(next, items, None))
    with closing(items), closing(run_ahead(calls, 1)) as results:
        for item in results:
            if item is None:
                return
            yield item
