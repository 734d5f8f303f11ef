"""How time and memory grow with a job: each is run at some size and at ten times that."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .subject import PROGRAM

FACTOR = 10
WORST = 25
"""Ten times the job may cost this many times as much, which leaves room for caches and for n log n."""
FLOOR = 0.02
"""Fewer CPU seconds than this are mostly the start of the process."""

FORMATS = ["TEXTFILE", "CSVFILE", "JSONFILE", "XMLFILE", "SEQUENCEFILE", "RCFILE", "AVRO", "ORC", "PARQUET"]


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    script: Callable[[int], str]
    """The statements that are measured."""
    setup: Callable[[int], str] = lambda _: ""
    """Statements that run first, in another process."""


def each(count: int, form: str, separator: str = ", ") -> str:
    """`form` so many times, with its number for each `#`."""
    return separator.join(form.replace("#", str(number)) for number in range(count))


def numbers(count: int) -> str:
    """A subquery whose column `n` counts up to `count`."""
    width = min(count, 1000)
    rows = [f"(SELECT posexplode(split(space({rows - 1}), ' ')) AS (n, s))" for rows in (count // width, width)]
    return f"(SELECT a.n * {width} + b.n AS n FROM {rows[0]} a CROSS JOIN {rows[1]} b) numbers"


def table(rows: int, storage: str = "TEXTFILE") -> str:
    values = "n, hash(n, md5(string(n))) % 1000 AS k, md5(string(n)) AS s, n / 7 AS x"
    return f"CREATE TABLE t STORED AS {storage} AS SELECT {values} FROM {numbers(rows)};"


def wide(columns: int, storage: str = "TEXTFILE") -> str:
    return f"CREATE TABLE t STORED AS {storage} AS SELECT {each(columns, 'n + # AS c#')} FROM {numbers(100)};"


def partitioned(count: int) -> str:
    return f"CREATE TABLE t PARTITIONED BY (p) AS SELECT n, n AS p FROM {numbers(count)};"


def bucketed(count: int) -> str:
    create = f"CREATE TABLE t (n INT) CLUSTERED BY (n) INTO {count} BUCKETS"
    return f"{create}; INSERT INTO t SELECT * FROM {numbers(count)};"


def fixed(script: str) -> Callable[[int], str]:
    return lambda _: script


def on_rows() -> Iterator[Case]:
    for name, query in {
        "GROUP BY": "SELECT count(*) FROM (SELECT s, sum(n) FROM t GROUP BY s) g",
        "ORDER BY": "SELECT * FROM t ORDER BY s",
        "join": "SELECT max(b.s) FROM t a JOIN t b ON a.s = b.s",
        "window": "SELECT max(m) FROM (SELECT max(s) OVER (ORDER BY n ROWS 1000 PRECEDING) m FROM t) w",
        "subquery": "SELECT count(*) FROM t WHERE n > (SELECT avg(n) FROM t i WHERE i.k = t.k)",
        "no DDL": "SELECT * FROM 'warehouse/t'",
    }.items():
        yield Case(f"rows, {name}", 100_000, fixed(query), table)


def on_format(storage: str) -> Iterator[Case]:
    copy = fixed(f"CREATE TABLE u STORED AS {storage} AS SELECT * FROM t")
    record = f"CREATE TABLE t STORED AS {storage} AS SELECT n, repeat(md5(string(n)), {{}}) AS s FROM {numbers(4)}"
    items = f"CREATE TABLE t STORED AS {storage} AS SELECT collect_list(n) AS list FROM {{}}"
    yield Case(f"rows, {storage}", 100_000, copy, lambda rows: table(rows, storage))
    yield Case(f"columns, {storage}", 1000, copy, lambda columns: wide(columns, storage))
    yield Case(f"record length, {storage}", 1_000_000, copy, lambda length: record.format(length // 32))
    yield Case(f"items in an array, {storage}", 100_000, copy, lambda count: items.format(numbers(count)))
    if storage != "RCFILE":
        inferred = fixed("SELECT * FROM 'warehouse/t'")
        yield Case(f"columns with no DDL, {storage}", 900, inferred, lambda columns: wide(columns, storage))


def on_columns() -> Iterator[Case]:
    queries: dict[str, Callable[[int], str]] = {
        "named": lambda n: f"SELECT {each(n, 't.c#')} FROM t",
        "cast": lambda n: f"SELECT {each(n, 'CAST(c# AS STRING)')} FROM t",
        "aggregated": lambda n: f"SELECT {each(n, 'sum(c# + 1)')} FROM t",
        "counted distinct": lambda n: f"SELECT {each(n, 'count(DISTINCT c#)')} FROM t",
        "grouped by": lambda n: f"SELECT {each(n, 'c#')} FROM t GROUP BY {each(n, 'c#')}",
        "distinct": fixed("SELECT DISTINCT * FROM t"),
        "sorted by": lambda n: f"SELECT * FROM t ORDER BY {each(n, 'c#')}",
        "in windows": lambda n: f"SELECT {each(n, 'lag(c#) OVER (ORDER BY c0)')} FROM t",
        "filtered": lambda n: f"SELECT c0 FROM t WHERE {each(n, 'c# >= 0', ' AND ')}",
        "joined": fixed("SELECT * FROM t a JOIN t b ON a.c0 = b.c0"),
        "in a view": fixed("CREATE VIEW v AS SELECT * FROM t; SELECT * FROM v"),
        "inserted by name": lambda n: f"INSERT INTO t ({each(n, 'c#')}) SELECT * FROM t",
        "altered": fixed("ALTER TABLE t ADD COLUMNS (z INT); DESCRIBE FORMATTED t; SHOW CREATE TABLE t"),
    }
    for name, query in queries.items():
        yield Case(f"columns, {name}", 1000, query, wide)


def on_files() -> Iterator[Case]:
    yield Case("files, written", 500, bucketed)
    yield Case("files, read", 500, fixed("SELECT sum(n) FROM t; SELECT count(*) FROM 'warehouse/t'"), bucketed)
    yield Case("partitions, written", 500, partitioned)
    for name, script in {
        "read": "SELECT sum(n) FROM t WHERE p > 1; SHOW PARTITIONS t; SELECT count(*) FROM 'warehouse/t'",
        "overwritten": "INSERT OVERWRITE TABLE t SELECT * FROM t",
        "repaired": "CREATE EXTERNAL TABLE u LIKE t LOCATION 'warehouse/t'; MSCK REPAIR TABLE u",
        "dropped": "ALTER TABLE t DROP PARTITION (p > 1)",
    }.items():
        yield Case(f"partitions, {name}", 500, fixed(script), partitioned)
    add = "CREATE TABLE t (n INT) PARTITIONED BY (p INT); ALTER TABLE t ADD "
    yield Case("partitions, added", 500, lambda n: add + each(n, "PARTITION (p=#)", " "))


def on_text() -> Iterator[Case]:
    lists = {
        "IN list": (20_000, "SELECT count(*) FROM t WHERE n IN ({})", "#", ", "),
        "IN list of strings": (20_000, "SELECT count(*) FROM t WHERE s IN ({})", "'#'", ", "),
        "IN list of pairs": (5000, "SELECT count(*) FROM t WHERE (n, k) IN ({})", "(#, 1)", ", "),
        "OR chain": (5000, "SELECT count(*) FROM t WHERE {}", "n = # AND k > 0", " OR "),
        "AND chain": (5000, "SELECT count(*) FROM t a JOIN t b ON a.n = b.n WHERE {}", "a.n <> -#", " AND "),
        "CASE arms": (5000, "SELECT max(CASE n {} END) FROM t", "WHEN # THEN 'v#'", " "),
        "VALUES": (10_000, "INSERT INTO t VALUES {}", "(#, 1, 'row #', #.5)", ", "),
        "UNION ALL chain": (1000, "SELECT count(*) FROM ({}) u", "SELECT max(n + #) FROM t", " UNION ALL "),
        "WITH queries": (1000, "WITH {} SELECT * FROM w0", "w# AS (SELECT #)", ", "),
        "statements, queries": (500, "{}", "SELECT max(n) + # FROM t", ";\n"),
        "statements, settings": (2000, "{}; SELECT * FROM t", "SET hivevar:v#=#; SET s#=${v#}", ";\n"),
        "statements, new tables": (100, "{}", "CREATE TABLE t# (n INT); INSERT OVERWRITE TABLE t# VALUES (1)", ";\n"),
        "statements, appends": (100, "{}", "INSERT INTO t (n) VALUES (#)", ";\n"),
    }

    def case(name: str, size: int, whole: str, part: str, separator: str) -> Case:
        return Case(name, size, lambda n: whole.format(each(n, part, separator)), fixed(table(1000, "ORC")))

    def nested(depth: int) -> str:
        return f"SELECT max(a) FROM (SELECT {'array(' * depth}k{')' * depth} AS a FROM t ORDER BY a LIMIT 999) s"

    yield from (case(name, *parts) for name, parts in lists.items())
    yield Case("depth of sorted arrays", 9, nested, fixed(table(1000)))


def cases() -> Iterable[Case]:
    formats = [case for storage in FORMATS for case in on_format(storage)]
    return [*on_rows(), *formats, *on_columns(), *on_files(), *on_text()]


def run(folder: Path, script: str) -> tuple[float, float]:
    """Returns the CPU seconds and the peak MiB."""
    (folder / "script.hql").write_text(script)
    command = [str(PROGRAM), "-S", "--warehouse", "warehouse", "-f", "script.hql"]
    with tempfile.TemporaryFile() as messages:
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            messages.seek(0)
            raise RuntimeError(f"status {child.returncode}: {messages.read(500).decode(errors='replace')}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(case: Case, size: int, root: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory(dir=root) as folder:
        run(Path(folder), case.setup(size))
        return run(Path(folder), case.script(size))


def report(root: Path, only: str) -> bool:
    """Prints a table, and says whether everything grew in line with its job."""
    root.mkdir(parents=True, exist_ok=True)
    print("| Job | Size | CPU, s | At 10x | Growth | Peak MiB | At 10x |\n|---|--:|--:|--:|--:|--:|--:|")
    in_line = True
    for case in (case for case in cases() if re.search(only, case.name)):
        (seconds, peak), (more_seconds, higher) = (measure(case, case.size * scale, root) for scale in (1, FACTOR))
        growth = more_seconds / max(seconds, FLOOR)
        fits = max(growth, higher / peak) <= WORST
        figures = f"{seconds:.3f} | {more_seconds:.3f} | {growth:.1f} | {peak:.0f} | {higher:.0f}"
        print(f"| {case.name} | {case.size:,} | {figures} |{'' if fits else ' GROWS TOO FAST'}", flush=True)
        in_line &= fits
    return in_line
