"""Reading, writing and converting files with no DDL."""

import os
from dataclasses import dataclass
from typing import IO, Any, Literal, Protocol, TypeAlias

from . import _hivelet
from ._errors import InvalidError
from ._options import Columns, Names, Path, Paths, Properties, columns_of, names_of, path_of, paths_of, properties_of
from ._result import Result, TimeUnit, is_nanoseconds

Input: TypeAlias = Paths | bytes | IO[bytes]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@dataclass(frozen=True)
class Written:
    """What was written."""

    rows: int
    files: list[str]


def read(
    source: Input | None = None,
    *,
    columns: Names | None = None,
    limit: int | None = None,
    format: str | None = None,
    schema: Columns | None = None,
    partition_types: Columns | None = None,
    ddl: str | os.PathLike[str] | None = None,
    delimiter: str | None = None,
    header: bool | int | None = None,
    encoding: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    decimal_separator: Literal[".", ","] | None = None,
    record: str | None = None,
    properties: Properties | None = None,
    settings: Properties | None = None,
    time_unit: TimeUnit = "us",
    threads: int | None = None,
    plugins: Paths = (),
) -> Result:
    """Opens files of any format and codec. What is not given is found from their bytes.

    Args:
        source: A file, a folder, a glob, a URL or a list of those; or bytes, or a binary file object.
            With none, the `LOCATION` of `ddl`.
        columns: The columns to read, in this order. No other is decoded.
        limit: How many rows to read.
        format: An extension such as `"csv"`, or a name as after `STORED AS`.
        schema: The files' columns, as `"id INT, tags ARRAY<STRING>"` or as a dict or an Arrow schema.
            A value that does not fit is NULL.
        partition_types: The types of the columns in `key=value` folders.
        ddl: A `CREATE TABLE` that says everything, or the path of a file of one. It is not run.
        delimiter: What parts the fields.
        header: Whether the first line names the columns, or the number of the line that does, from 1.
        encoding: The character set.
        date_order: How `01/02/2024` is meant.
        decimal_separator: How `1,234` is meant.
        record: The XML element that is a row.
        properties: Properties of the format.
        settings: Hive's settings.
        time_unit: The unit of timestamps in Arrow. `"ns"` reaches only from 1677 to 2262.
        threads: How many threads decode, if not one for each core.
        plugins: Shared libraries with more formats.
    """
    nanoseconds = is_nanoseconds(time_unit)
    if ddl is not None and (format is not None or schema is not None):
        raise InvalidError("ddl gives the format and the schema, so it cannot stand beside them")
    if isinstance(ddl, os.PathLike) or (ddl and os.path.isfile(ddl)):
        with open(ddl, encoding="utf-8") as file:
            ddl = file.read()
    if delimiter is not None and len(delimiter) != 1:
        raise InvalidError(f"the delimiter must be one character, not {delimiter!r}")
    named = {
        "field.delim": delimiter,
        "skip.header.line.count": None if header is None else int(header),
        "serialization.encoding": encoding,
        "infer.date.order": date_order,
        "csv.decimal.separator": decimal_separator,
        "xmlinput.start": record and f"<{record}",
        "xmlinput.end": record and f"</{record}>",
    }
    given = {key: value for key, value in named.items() if value is not None}
    reading = {
        **_input(source),
        "columns": None if columns is None else names_of(columns),
        "limit": _count("limit", limit),
        "format": format,
        "schema": columns_of(schema),
        "partition_types": columns_of(partition_types),
        "ddl": ddl,
        "properties": properties_of({**given, **(properties or {})}),
        "settings": properties_of(settings),
        "threads": _count("threads", threads),
        "plugins": paths_of(plugins),
    }
    return Result(_hivelet.open_files(reading), nanoseconds)


def _input(source: Any) -> dict[str, object]:
    if isinstance(source, bytes | bytearray | memoryview):
        return {"paths": [], "contents": ("the bytes", bytes(source))}
    if hasattr(source, "read") and not isinstance(source, os.PathLike):
        contents = source.read()
        contents = contents.encode() if isinstance(contents, str) else contents
        return {"paths": [], "contents": (str(getattr(source, "name", "the file object")), contents)}
    return {"paths": paths_of(source), "contents": None}


def _count(name: str, value: int | None) -> int | None:
    if value is not None and value < 0:
        raise InvalidError(f"{name} cannot be negative")
    return value


def write(
    data: ArrowStream,
    path: Path | IO[bytes],
    *,
    format: str | None = None,
    compression: str | None = None,
    partition_by: Names = (),
    file_size: int | str | None = None,
    overwrite: bool = False,
    schema: Columns | None = None,
    properties: Properties | None = None,
    threads: int | None = None,
    plugins: Paths = (),
) -> Written:
    """Writes rows in any format. The file or folder appears whole or not at all.

    Args:
        data: A `Result`, or anything with `__arrow_c_stream__`: a table or frame of pyarrow, pandas, Polars or DuckDB.
        path: A file whose extensions, such as `.csv.gz`, name its format and codec; a folder, if it ends in `/` or
            with `partition_by` or `file_size`; or a binary file object, which gets the whole file at once.
        format: An extension such as `"csv"`, or a name as after `STORED AS`.
        compression: A codec, or `"none"`.
        partition_by: The columns that go in the names of `key=value` folders.
        file_size: About how large a file may grow, in bytes or as `"128MB"`.
        overwrite: Whether to replace what is at `path`.
        schema: Hive types for some columns by name, or new names and types for all by position.
            A value that does not fit is an error.
        properties: Properties of the format.
        threads: How many threads encode, if not one for each core.
        plugins: Shared libraries with more formats.
    """
    if not hasattr(data, "__arrow_c_stream__"):
        cure = "make a table of it with pyarrow, pandas or Polars"
        raise TypeError(f"a {type(data).__name__} has no __arrow_c_stream__; {cure}")
    writing = _writing(path, format, compression, partition_by, file_size, overwrite, properties, threads, plugins)
    return _write(data, path, {**writing, "schema": columns_of(schema)})


def convert(
    source: Input | None,
    path: Path | IO[bytes],
    *,
    to: str | None = None,
    compression: str | None = None,
    partition_by: Names = (),
    file_size: int | str | None = None,
    overwrite: bool = False,
    output_properties: Properties | None = None,
    plugins: Paths = (),
    **reading: Any,
) -> Written:
    """Writes the rows of `read(source, **reading)` to `path`. They never pass through Python or Arrow's types.

    `to` and `output_properties` are `format` and `properties` of `write`, which has the other arguments too.
    """
    plugins, threads = paths_of(plugins), reading.get("threads")
    writing = _writing(path, to, compression, partition_by, file_size, overwrite, output_properties, threads, plugins)
    # Inference may read all the input, so a wrong destination is found first.
    _hivelet.write_source(None, writing)
    return _write(read(source, plugins=plugins, **reading), path, writing)


def _writing(
    path: Path | IO[bytes],
    format: str | None,
    compression: str | None,
    partition_by: Names,
    file_size: int | str | None,
    overwrite: bool,
    properties: Properties | None,
    threads: int | None,
    plugins: Paths,
) -> dict[str, object]:
    return {
        "path": path_of(path) if isinstance(path, str | os.PathLike) else None,
        "format": format,
        "schema": None,
        "compression": compression,
        "partition_by": names_of(partition_by),
        "file_size": None if file_size is None else str(file_size),
        "overwrite": overwrite,
        "properties": properties_of(properties),
        "threads": _count("threads", threads),
        "plugins": paths_of(plugins),
    }


def _write(data: ArrowStream, path: Path | IO[bytes], writing: dict[str, object]) -> Written:
    if isinstance(data, Result):
        rows, files, contents = _hivelet.write_source(data._source, writing)
    else:
        rows, files, contents = _hivelet.write_stream(data.__arrow_c_stream__(), writing)
    if not isinstance(path, str | os.PathLike):
        path.write(contents)
    return Written(rows, files)
