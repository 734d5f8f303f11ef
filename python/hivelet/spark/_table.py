"""A table that the driver divides into shares, and that executors read."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pyspark import SparkFiles, TaskContext

from .. import _hivelet
from .._connection import Connection, connect
from .._errors import InvalidError
from .._files import read
from .._options import Names, Path, Paths, Properties, names_of, path_of, paths_of, properties_of, quoted
from .._result import Result

_ATTACHED = "the files"
# A session that reads only attached files never touches its warehouse.
_NO_WAREHOUSE = os.path.join(os.path.dirname(__file__), "no-warehouse")


def task_threads() -> int:
    context = TaskContext.get()
    return int(context.cpus()) if context else 1


def found_here(plugins: Iterable[str]) -> list[str]:
    """Each plugin at its own path or, failing that, where Spark's `--files` put it."""
    shipped = {plugin: SparkFiles.get(os.path.basename(plugin)) for plugin in plugins if not os.path.exists(plugin)}
    return [shipped[plugin] if os.path.exists(shipped.get(plugin, "")) else plugin for plugin in plugins]


@dataclass(frozen=True)
class Scan:
    """What each executor does with its share."""

    expressions: list[str]
    where: str | None
    settings: dict[str, str]
    plugins: list[str]

    def connect(self, warehouse: str | None) -> Connection:
        settings: Properties = {**self.settings, "hivelet.threads": task_threads(), "hive.variable.substitute": False}
        return connect(warehouse, settings=settings, plugins=found_here(self.plugins))

    def run(self, share: str) -> Result:
        connection = self.connect(_NO_WAREHOUSE)
        connection._session.attach(_ATTACHED, share)
        return connection.sql(f"SELECT {', '.join(self.expressions)} FROM '{_ATTACHED}' WHERE\n{self.where or 'TRUE'}")


@dataclass(frozen=True)
class Table:
    scan: Scan
    name: str
    warehouse: str | None
    files: str | None = field(repr=False)
    """With no warehouse, all files as one share. They are found once, since inferring their types reads them."""
    split_size: str | None
    columns: list[str] = field(default_factory=list)
    """The names of what the scan gives, in their own letter case."""

    @classmethod
    def open(
        cls,
        source: Paths | None,
        *,
        table: str | None = None,
        warehouse: Path | None = None,
        columns: Names | None = None,
        where: str | None = None,
        split_size: int | str | None = None,
        settings: Properties | None = None,
        plugins: Paths = (),
        **reading: Any,
    ) -> "Table":
        scan = Scan(["*"], where, properties_of(settings), paths_of(plugins))
        size = None if split_size is None else str(split_size)
        if "limit" in reading:
            raise InvalidError("a table that is read in shares has no limit")
        if table is None:
            if warehouse is not None:
                raise InvalidError("say which table of the warehouse to read")
            files = read(source, settings=settings, plugins=found_here(scan.plugins), **reading)
            if not files.columns:
                raise InvalidError("there is no data here to take columns from")
            whole, names = cls(scan, _ATTACHED, _NO_WAREHOUSE, files._source.share(), size), files.columns
        elif source or reading:
            raise InvalidError(f"a warehouse table says all about itself, so it takes no {next(iter(reading), 'path')}")
        else:
            name = ".".join(quoted(part.strip("`")) for part in table.split("."))
            whole = cls(scan, name, None if warehouse is None else path_of(warehouse), None, size)
            names = whole.empty().columns
        if columns is not None:
            spellings = {name.lower(): name for name in names}
            names = [spellings.get(name.lower(), name) for name in names_of(columns)]
        return whole.selecting(names, map(quoted, names))

    def selecting(self, names: Iterable[str], expressions: Iterable[str]) -> "Table":
        return replace(self, columns=list(names), scan=replace(self.scan, expressions=list(expressions)))

    def empty(self) -> Result:
        """A result with the scan's types. No partition is listed."""
        source = self.name if self.files is None else f"'{self.name}'"
        return self._connect().sql(f"SELECT {', '.join(self.scan.expressions)} FROM {source} WHERE FALSE")

    def shares(self, hints: Iterable[str] = ()) -> list[str]:
        """The shares of the partitions where a row may meet the scan's condition and all `hints`."""
        conditions = [f"({condition}\n)" for condition in (self.scan.where, *hints) if condition]
        return self._connect()._session.shares(self.name, " AND ".join(conditions) or None, self.split_size)

    def _connect(self) -> Connection:
        connection = self.scan.connect(self.warehouse)
        if self.files is not None:
            connection._session.attach(self.name, self.files)
        return connection


def as_declared(paths: Paths | None, columns: Mapping[str, str]) -> dict[str, Any]:
    """Arguments of `read` for one of Spark's schemas, which names the partition columns among the others."""
    keys = {key.lower() for key in _hivelet.folder_keys(paths_of(paths))}
    stored = {name: kind for name, kind in columns.items() if name.lower() not in keys}
    in_folders = {name: kind for name, kind in columns.items() if name.lower() in keys}
    return {"schema": stored or None, "partition_types": in_folders or None}
