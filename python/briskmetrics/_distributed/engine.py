"""What an engine must do, and the packing of our objects into the bytes that it moves."""

import itertools
import pickle
from collections.abc import Callable, Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any, Protocol

from .._io.batch import SourceBatch

# An address and a payload.
type Message = tuple[int, bytes]
# Takes the number of a partition and its batches.
type Sender = Callable[[int, Iterator[SourceBatch]], Iterator[Message]]
# Takes messages in order of their addresses.
type Receiver = Callable[[Iterable[Message]], Iterator[Message]]


class Engine[Frame](Protocol):
    """Messages are in the engine's own lazy frames. Only `reduce` starts a job."""

    # The columns whose schema says that each row holds more than two values.
    wide_columns: Collection[str]

    def read(self, sender: Sender) -> Frame:
        """The messages that the partitions send."""

    def shuffle(self, messages: Frame, addresses: int, receiver: Receiver) -> Frame:
        """Brings together the messages of each address, and returns the replies."""

    def reduce(self, messages: Frame, merge: Receiver, last: Receiver) -> list[bytes]:
        """Passes messages up a tree of `merge` with `last` at its root, and fetches the reply."""


def sending(step: Callable[[int, Iterator[SourceBatch]], Iterable[tuple[int, object]]]) -> Sender:
    def sender(partition: int, batches: Iterator[SourceBatch]) -> Iterator[Message]:
        for address, content in step(partition, batches):
            yield address, pickle.dumps(content, pickle.HIGHEST_PROTOCOL)

    return sender


def receiving(step: Callable[[int, Iterator[Any]], object]) -> Receiver:
    """`step` replies once to each address."""

    def receiver(messages: Iterable[Message]) -> Iterator[Message]:
        for address, alike in itertools.groupby(messages, itemgetter(0)):
            reply = step(address, (pickle.loads(payload) for _, payload in alike))
            yield address, pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)

    return receiver


def merging[T](
    merge: Callable[[T, T], T], finish: Callable[[T], object] = lambda each: each
) -> Receiver:
    return receiving(lambda _, contents: finish(_folded(merge, contents)))


def reduced[Frame, T](
    engine: Engine[Frame],
    messages: Frame,
    merge: Callable[[T, T], T],
    finish: Callable[[T], object] = lambda each: each,
) -> Any:
    """All contents merged and finished on the workers, or None if there are no messages."""
    replies = engine.reduce(messages, merging(merge), merging(merge, finish))
    return pickle.loads(replies[0]) if replies else None


def _folded[T](merge: Callable[[T, T], T], contents: Iterator[T]) -> T:
    """Merges equals, as a binary counter carries, so that time and rounding grow slowly."""
    stack: list[T] = []
    for count, content in enumerate(contents, 1):
        stack.append(content)
        for _ in range((count & -count).bit_length() - 1):
            stack[-2:] = [merge(*stack[-2:])]
    while len(stack) > 1:
        stack[-2:] = [merge(*stack[-2:])]
    return stack[0]
