"""A folder that many tasks write, with one commit."""

import os
from collections.abc import Iterable
from typing import Any

from .. import _hivelet
from .._errors import InvalidError
from .._files import ArrowStream, Written, write
from .._options import Path, path_of
from ._table import found_here, task_threads


class Job:
    """Each attempt at a task writes files of its own, out of sight. The commit takes one attempt's for each task."""

    def __init__(self, path: Path, mode: str, empty: ArrowStream, writing: dict[str, Any]) -> None:
        """`empty` has the columns and no rows. `writing` has arguments of `write`."""
        folder = path_of(path)
        self.writing = {**writing, "format": writing.get("format") or os.path.splitext(folder.rstrip("/"))[1][1:]}
        if not self.writing["format"]:
            raise InvalidError("say which format to write")
        self.state = _hivelet.start_job(folder, mode)
        try:
            # This finds a wrong option before any task starts, and keeps the columns if there are no rows.
            self.no_rows = self.attempt(empty)
        except BaseException:
            self.abort()
            raise

    def attempt(self, data: ArrowStream) -> Written:
        writing = {**self.writing, "plugins": found_here(self.writing.get("plugins", ()))}
        return write(data, _hivelet.job_attempt(self.state), threads=task_threads(), **writing)

    def commit(self, attempts: Iterable[Written]) -> Written:
        chosen = [attempt for attempt in attempts if attempt.rows] or [self.no_rows]
        files = _hivelet.commit_job(self.state, [attempt.files for attempt in chosen])
        return Written(sum(attempt.rows for attempt in chosen), files)

    def abort(self) -> None:
        _hivelet.abort_job(self.state)
