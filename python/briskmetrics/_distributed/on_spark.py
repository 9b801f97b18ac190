"""The engine for PySpark DataFrames. It uses no RDD and no JVM object, so Spark Connect works."""

import itertools
import json
import re
from collections.abc import Callable, Collection, Iterator

from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame, functions
from pyspark.taskcontext import TaskContext

from .._io.arrow import pa
from .._io.batch import SourceBatch, SourceError, count_rows_from
from .._io.names import find_columns
from .._io.streams import coalesce
from .engine import Message, Receiver, Sender

_BRANCHES = 32
_MESSAGES_PER_BATCH = 64
# Spark hands the driver only the text of a worker's exception, so ours is marked in it.
_MARK = "briskmetrics refused the input: "


def _mapped(
    frame: DataFrame, step: Callable[[Iterator[pa.RecordBatch]], Iterator[Message]]
) -> DataFrame:
    def task(records: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        schema = pa.schema({"address": pa.int64(), "payload": pa.binary()})
        try:
            messages = step(records)
            while some := list(itertools.islice(messages, _MESSAGES_PER_BATCH)):
                yield pa.record_batch(list(map(list, zip(*some, strict=True))), schema=schema)
        except ValueError as error:
            raise ValueError(_MARK + json.dumps(str(error))) from None

    return frame.mapInArrow(task, "address long, payload binary")


def _received(messages: DataFrame, receiver: Receiver) -> DataFrame:
    def step(records: Iterator[pa.RecordBatch]) -> Iterator[Message]:
        return receiver(
            (address.as_py(), payload.as_py())
            for record in records
            for address, payload in zip(*record.columns, strict=True)
        )

    return _mapped(messages.sortWithinPartitions("address"), step)


class Spark:
    def __init__(self, frame: DataFrame, columns: Collection[str]) -> None:
        if frame.isStreaming:
            raise ValueError("A streaming DataFrame has no end: evaluate it in foreachBatch.")
        present = frame.schema.fields
        places = find_columns(columns, [field.name for field in present], "the table")
        fields = {name: present[place] for name, place in places.items()}
        self._names = list(fields)
        vectors = [name for name in fields if isinstance(fields[name].dataType, VectorUDT)]
        self.wide_columns: Collection[str] = [
            name
            for name, field in fields.items()
            if field.metadata.get("ml_attr", {}).get("num_attrs", 0) > 2
        ]

        def selected(name: str) -> Column:
            column = functions.col(f"c{places[name]}")
            if name in vectors:
                column = functions.when(column.isNotNull(), vector_to_array(column))
            return column.alias(f"c{places[name]}")

        # By position, since Spark reads dots in a name as fields and ignores its case.
        numbered = frame.toDF(*(f"c{place}" for place in range(len(present))))
        self._frame = numbered.select(*map(selected, fields))

    def read(self, sender: Sender) -> DataFrame:
        names = self._names

        def batches(records: Iterator[pa.RecordBatch]) -> Iterator[SourceBatch]:
            first = 0
            for record in records:
                columns = dict(zip(names, record.columns, strict=True))
                yield SourceBatch(columns, record.num_rows, 0, count_rows_from(first), None)
                first += record.num_rows

        def step(records: Iterator[pa.RecordBatch]) -> Iterator[Message]:
            return sender(TaskContext.get().partitionId(), coalesce(batches(records)))

        return _mapped(self._frame, step)

    def shuffle(self, messages: DataFrame, addresses: int, receiver: Receiver) -> DataFrame:
        # Left without a count, Spark's adaptive planner spares a small job its empty tasks.
        count = () if addresses <= _BRANCHES else (addresses,)
        return _received(messages.repartition(*count, "address"), receiver)

    def reduce(self, messages: DataFrame, merge: Receiver, last: Receiver) -> list[bytes]:
        branches = messages.withColumn("address", functions.col("address") % _BRANCHES)
        root = self.shuffle(branches, _BRANCHES, merge).withColumn("address", functions.lit(0))
        try:
            return [bytes(row.payload) for row in _received(root.repartition(1), last).collect()]
        except Exception as error:
            if found := re.search(_MARK + r'("(?:[^"\\]|\\.)*")', str(error)):
                raise SourceError(json.loads(found[1])) from None
            raise
