"""The engine for Dask DataFrames, on whichever scheduler is current."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import dask
import dask.dataframe as dd
import pandas as pd

from .._io.names import find_columns
from .._io.tables import read_table
from .engine import Message, Receiver, Sender

_FAN_IN = 8


def _as_frame(messages: Iterable[Message]) -> pd.DataFrame:
    addresses, payloads = list(zip(*messages, strict=True)) or ((), ())
    return pd.DataFrame(
        {
            "address": pd.Series(addresses, dtype="int64"),
            "payload": pd.Series(payloads, dtype=object),
        }
    )


def _messages(frame: pd.DataFrame) -> Iterator[Message]:
    return zip(frame["address"].tolist(), frame["payload"].tolist(), strict=True)


def _send(frame: pd.DataFrame, sender: Sender, partition_info: Mapping[str, int]) -> pd.DataFrame:
    return _as_frame(sender(partition_info["number"], read_table(frame, map(str, frame.columns))))


def _receive(frame: pd.DataFrame, receiver: Receiver) -> pd.DataFrame:
    return _as_frame(receiver(_messages(frame.sort_values("address", kind="stable"))))


def _merge(receiver: Receiver, *frames: pd.DataFrame) -> pd.DataFrame:
    return _as_frame(receiver((0, payload) for frame in frames for payload in frame["payload"]))


class Dask:
    def __init__(self, frame: dd.DataFrame, columns: Collection[str]) -> None:
        present = list(frame.columns)
        places = find_columns(columns, list(map(str, present)), "the table")
        self._frame = frame[[present[place] for place in places.values()]]
        self.wide_columns: Collection[str] = [
            str(name)
            for name, dtype in self._frame.dtypes.items()
            if getattr(getattr(dtype, "pyarrow_dtype", None), "list_size", 0) > 2
        ]

    def read(self, sender: Sender) -> dd.DataFrame:
        # Without `meta`, Dask would call the step on made-up rows.
        return self._frame.map_partitions(_send, sender, meta=_as_frame([]), clear_divisions=True)

    def shuffle(self, messages: dd.DataFrame, addresses: int, receiver: Receiver) -> dd.DataFrame:
        # Asked for fewer partitions than it has, Dask would first join them into a few huge ones.
        count = max(addresses, messages.npartitions)
        shuffled = messages.shuffle("address", ignore_index=True, npartitions=count)
        return shuffled.map_partitions(_receive, receiver, meta=_as_frame([]))

    def reduce(self, messages: dd.DataFrame, merge: Receiver, last: Receiver) -> list[bytes]:
        level, merged = messages.to_delayed(), dask.delayed(_merge, pure=False)
        while len(level) > _FAN_IN:
            starts = range(0, len(level), _FAN_IN)
            level = [merged(merge, *level[start : start + _FAN_IN]) for start in starts]
        return merged(last, *level).compute()["payload"].tolist()
