"""HiveQL."""

import os
import sys
import threading

from . import _hivelet
from ._options import Path, Paths, Properties, path_of, paths_of, properties_of
from ._parameters import Parameters, bind
from ._result import Result, TimeUnit, is_nanoseconds


class Connection:
    """A session in a warehouse. Threads may share it, and their statements take turns."""

    def __init__(self, session: _hivelet.Session) -> None:
        self._session, self._turn = session, threading.RLock()

    def sql(self, script: str, parameters: Parameters | None = None, *, time_unit: TimeUnit = "us") -> Result:
        """Runs statements, and gives the result of the last.

        A last query is planned now, and runs whenever its result is used, on the files that there are now.

        Args:
            script: Statements, with semicolons between them.
            parameters: A list of values for each `?`, or a dict for each `:name`, in a single statement.
                After `IN`, a list stands for its items. A tuple is a row for `VALUES`.
            time_unit: The unit of timestamps in Arrow.
        """
        nanoseconds = is_nanoseconds(time_unit)
        text = script if parameters is None else bind(script, parameters)
        with self._turn:
            source, rows_written, printed = self._session.run(text)
        if printed:
            sys.stdout.write(printed)
        return Result(source, nanoseconds, rows_written)

    def close(self) -> None:
        """Ends the session, and drops its temporary tables."""
        with self._turn:
            self._session.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    warehouse: Path | None = None,
    *,
    database: str | None = None,
    settings: Properties | None = None,
    variables: Properties | None = None,
    plugins: Paths = (),
) -> Connection:
    """Opens a warehouse, which other sessions and the command may share. Nothing is made until the first write.

    Args:
        warehouse: Its folder. With none, the command's own.
        database: The current database.
        settings: What `SET` would set.
        variables: What `${name}` stands for. Unlike a parameter, a variable is replaced by its bare text.
        plugins: Shared libraries with more formats and functions.
    """
    if warehouse is None:
        warehouse = os.environ.get("HIVELET_WAREHOUSE") or None
    given = properties_of(settings) | {f"hivevar:{name}": value for name, value in properties_of(variables).items()}
    folder = None if warehouse is None else path_of(warehouse)
    return Connection(_hivelet.Session(folder, database, given, paths_of(plugins)))
