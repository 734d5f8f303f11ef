"""The data source. Spark imports it whenever it starts, so pyarrow is imported only when it is used."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyspark.sql.datasource import (
    DataSource,
    DataSourceArrowWriter,
    DataSourceReader,
    InputPartition,
    WriterCommitMessage,
)
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructField, StructType

from .. import _hivelet
from .._errors import InvalidError, UnrepresentableError, UnsupportedError
from .._files import Written
from .._options import quoted
from ._filters import condition
from ._job import Job
from ._options import READING, WRITING, parse
from ._table import Table, as_declared

if TYPE_CHECKING:
    from pyarrow import RecordBatch, Schema


def _arrow(schema: StructType) -> "Schema":
    return to_arrow_schema(schema, timezone="UTC")


def _hive_types(arrow: Any) -> list[str]:
    return [kind for _, kind in _hivelet.hive_columns(arrow.__arrow_c_schema__())]


class HiveletSource(DataSource):
    """`spark.read.format("hivelet")` and `frame.write.format("hivelet")`."""

    _table: Table | None = None

    @classmethod
    def name(cls) -> str:
        return "hivelet"

    def schema(self) -> StructType:
        import pyarrow

        self._table = self._open(None)
        empty = self._table.empty()
        for name, kind in zip(self._table.columns, empty.types, strict=True):
            if "uniontype<" in kind:
                raise UnsupportedError(f"Spark has no type for column {name}, a {kind}; leave it out with `columns`")
        fields = from_arrow_schema(pyarrow.schema(empty), prefer_timestamp_ntz=True)
        named = zip(self._table.columns, fields, strict=True)
        return StructType([StructField(name, field.dataType) for name, field in named])

    def reader(self, schema: StructType) -> DataSourceReader:
        # Spark sends this object to every task, and none needs the list of all files.
        table, self._table = self._table or self._open(schema), None
        return (_PruningReader if parse(self.options, READING).get("pushdown") else _Reader)(table, schema)

    def writer(self, schema: StructType, overwrite: bool) -> DataSourceArrowWriter:
        writing = parse(self.options, WRITING)
        if "path" not in writing:
            raise InvalidError("give the folder to write, as in save(path)")
        path, empty = writing.pop("path"), _arrow(schema).empty_table()
        return _Writer(Job(path, "overwrite" if overwrite else "append", empty, writing))

    def _open(self, schema: StructType | None) -> Table:
        """`schema` is the user's. It describes the files if nothing else does, and otherwise chooses among columns."""
        reading = parse(self.options, READING)
        reading.pop("pushdown", None)
        paths = [*reading.pop("paths", ()), *filter(None, [reading.pop("path", None)])]
        if schema is None:
            return Table.open(paths, **reading)
        if "columns" in reading:
            raise InvalidError("a schema chooses the columns, so the option columns cannot stand beside it")
        wanted = dict(zip(schema.names, _hive_types(_arrow(schema)), strict=True))
        if not reading.keys() & {"table", "ddl", "schema"}:
            reading = {**as_declared(paths, wanted), **reading}
        table = Table.open(paths, columns=list(wanted), **reading)
        expressions = [
            quoted(name) if kind == own else f"CAST({quoted(name)} AS {kind})"
            for (name, kind), own in zip(wanted.items(), _hive_types(table.empty()), strict=True)
        ]
        return table.selecting(wanted, expressions)


class _Reader(DataSourceReader):
    def __init__(self, table: Table, schema: StructType) -> None:
        self.table, self.scan, self.schema = table, table.scan, schema
        self.hints: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        """Tasks need no more than this."""
        return {"scan": self.scan, "schema": self.schema}

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(share) for share in self.table.shares(self.hints)]

    def read(self, partition: InputPartition) -> Iterator["RecordBatch"]:
        import pyarrow

        schema = _arrow(self.schema)
        required = [index for index, field in enumerate(schema) if not field.nullable]
        with pyarrow.RecordBatchReader.from_stream(self.scan.run(partition.value)) as batches:
            for batch in batches:
                for index in required:
                    if batch.column(index).null_count:
                        raise UnrepresentableError(f"column {schema.names[index]} is NOT NULL, but holds NULL")
                # This gives the columns Spark's names, and its timestamps their zone.
                yield pyarrow.RecordBatch.from_arrays(batch.columns, schema=schema)


class _PruningReader(_Reader):
    """Spark keeps the last plan of a loaded frame for its later scans too, so this is right only for a single one."""

    def pushFilters(self, filters: list[Any]) -> list[Any]:
        typed = zip(self.table.columns, self.scan.expressions, self.table.empty().types, strict=True)
        # A cast changes values, and Hive compares a CHAR without its padding.
        plain = [name for name, expression, kind in typed if expression == quoted(name) and "char(" not in kind]
        self.hints = [hint for pushed in filters if (hint := condition(pushed, plain))]
        return filters


@dataclass
class _Attempt(WriterCommitMessage):
    written: Written


class _Writer(DataSourceArrowWriter):
    def __init__(self, job: Job) -> None:
        self.job = job

    def write(self, iterator: Iterator["RecordBatch"]) -> _Attempt:
        import pyarrow

        first = next(iterator, None)
        if first is None:
            return _Attempt(Written(0, []))
        batches = pyarrow.RecordBatchReader.from_batches(first.schema, itertools.chain([first], iterator))
        return _Attempt(self.job.attempt(batches))

    def commit(self, messages: list[Any]) -> None:
        self.job.commit(message.written for message in messages)

    def abort(self, messages: list[Any]) -> None:
        self.job.abort()
