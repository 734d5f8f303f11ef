"""What a benchmark is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

Rows = list[list[str]]


@dataclass(frozen=True)
class Source:
    """A folder of files in one format."""

    format: str
    folder: Path
    columns: Sequence[tuple[str, str]]
    """Each column's name and Hive type."""
    storage: str | None = None
    """hivelet's storage clause, where it is not the format's usual one."""
    inferred: bool = False
    """Whether each engine finds the columns itself."""

    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.iterdir() if path.name[0] not in "._")


@dataclass(frozen=True)
class Job:
    """A query over some tables, whose rows are fetched or, given `into`, written in that format."""

    group: str
    name: str
    tables: Mapping[str, Source]
    sql: str
    peers: Sequence[str]
    into: str | None = None
    dialects: Mapping[str, str] = field(default_factory=dict)
    """The query for each peer that needs other words."""
    command: Sequence[str] | None = None
    """What to time in place of SQL: a program of the build and its arguments, where OUT is the output's path.
    A last word `>OUT` sends what it prints there."""
    counts_rows: bool = False
    """Whether the rows are only made, as Arrow data, and their count is the answer."""
    subject: str | None = None
    """What stands for hivelet in place of a process: one of the harness's runners, which is timed as a peer is."""


Suite = Callable[[Path, float], list[Job]]


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: Rows
    peak_mib: float | None = None


def columns(text: str) -> list[tuple[str, str]]:
    """Parses `name TYPE, name TYPE`, where no type holds a space."""
    return [(name, kind) for name, kind in (column.split() for column in text.split(", "))]


def column_list(source: Source) -> str:
    return ", ".join(f"{name} {kind}" for name, kind in source.columns)


def quoted(text: object) -> str:
    """A string literal in standard SQL."""
    return "'" + str(text).replace("'", "''") + "'"
