"""Rows that stream to Python, or through Arrow to other libraries."""

import importlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _hivelet
from ._errors import InvalidError, UnsupportedError
from ._row import Row, row_class

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

TimeUnit = Literal["us", "ns"]
T = TypeVar("T")


def is_nanoseconds(time_unit: TimeUnit) -> bool:
    if time_unit not in ("us", "ns"):
        raise InvalidError(f'time_unit must be "us" or "ns", not {time_unit!r}')
    return time_unit == "ns"


class Result:
    """The rows of some files or of a statement. Each use reads them from the start, in order and in bounded memory.

    Iterate over it, or give it to anything that takes an Arrow stream, such as pyarrow, Polars and DuckDB.
    """

    def __init__(self, source: _hivelet.Source, nanoseconds: bool, rows_written: int | None = None) -> None:
        self._source, self._nanoseconds = source, nanoseconds
        self.rows_written = rows_written
        """How many rows the statement wrote, if it wrote files."""

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return [name for name, _ in self._source.columns()]

    @property
    def types(self) -> list[str]:
        """The columns' Hive types."""
        return [kind for _, kind in self._source.columns()]

    def ddl(self) -> str:
        """A `CREATE EXTERNAL TABLE` that reads the same files. Only a result of `read` has one."""
        return self._source.ddl()

    def __repr__(self) -> str:
        return "<hivelet.Result: " + ", ".join(f"{name} {kind}" for name, kind in self._source.columns()) + ">"

    def __iter__(self) -> Iterator[Row]:
        return map(row_class(tuple(self.columns)), self._source.rows())

    def fetchall(self) -> list[Row]:
        """All rows."""
        return list(self)

    def first(self) -> Row | None:
        """The first row, or None if there is none."""
        return next(iter(self), None)

    def __arrow_c_schema__(self) -> object:
        return self._source.arrow_schema(self._nanoseconds, _called_by_polars())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._stream(_called_by_polars(), None)

    def _stream(self, for_polars: bool, failures: list[BaseException] | None) -> object:
        if for_polars and any("uniontype<" in kind for kind in self.types):
            raise UnsupportedError("Polars has no type for a UNIONTYPE; leave the column out")
        return self._source.arrow_stream(self._nanoseconds, for_polars, failures)

    def to_arrow(self) -> "pyarrow.Table":
        """All rows as a pyarrow table."""
        return self._collect(importlib.import_module("pyarrow").table, for_polars=False)

    def to_polars(self) -> "polars.DataFrame":
        """All rows as a Polars frame."""
        return self._collect(importlib.import_module("polars").DataFrame, for_polars=True)

    def to_pandas(self) -> "pandas.DataFrame":
        """All rows as a pandas frame on Arrow's types, so that an integer beside a NULL does not become a float."""
        return self.to_arrow().to_pandas(types_mapper=importlib.import_module("pandas").ArrowDtype)

    def _collect(self, consumer: Callable[[Any], T], for_polars: bool) -> T:
        """Raises hivelet's own exception, where the consumer would raise one of its kind with the same text."""
        stream = _Stream(self, for_polars)
        try:
            return consumer(stream)
        except BaseException:
            if stream.failures:
                raise stream.failures[0] from None
            raise


class _Stream:
    def __init__(self, result: Result, for_polars: bool) -> None:
        self.result, self.for_polars = result, for_polars
        self.failures: list[BaseException] = []

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.result._stream(self.for_polars, self.failures)


def _called_by_polars() -> bool:
    """Polars keeps strings as views, as hivelet does, but cannot ask for them. Two conversions would be wasted."""
    caller = sys._getframe(1).f_back
    return caller is not None and str(caller.f_globals.get("__name__")).startswith("polars.")
