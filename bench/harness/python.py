"""The Python package beside the Rust library, on all columns of a SequenceFile. A ratio of 1 is the library's speed."""

import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .lineitem import lineitem
from .model import Job, column_list
from .peers import Run, Runner
from .subject import PROGRAM


def library(job: Job, sql: str, output: Path) -> Run:
    source = job.tables["t"]
    example = ["convert", str(source.folder), str(output)] if job.into else ["batches", str(source.folder)]
    command = [str(PROGRAM.parent / "examples" / example[0]), *example[1:], column_list(source)]

    def run() -> list[list[str]]:
        output.unlink(missing_ok=True)
        return [[line] for line in subprocess.check_output(command, text=True).split()]

    return run


def by_duckdb(rows: Any) -> Any:
    import duckdb

    return duckdb.from_arrow(rows).count("*").fetchall()[0][0]


def by_polars(rows: Any) -> Any:
    import polars

    return polars.scan_arrow_c_stream(rows).select(polars.len()).collect(engine="streaming").item()


def by_polars_in_memory(rows: Any) -> Any:
    import polars

    return polars.DataFrame(rows).height


def by_pyarrow(rows: Any) -> Any:
    import pyarrow

    return sum(batch.num_rows for batch in pyarrow.RecordBatchReader.from_stream(rows))


def counting(count: Callable[[Any], Any], job: Job, sql: str, output: Path) -> Run:
    import hivelet

    source = job.tables["t"]
    return lambda: [[count(hivelet.read(source.folder, schema=column_list(source)))]]


def converting(job: Job, sql: str, output: Path) -> Run:
    import hivelet

    def run() -> list[list[str]]:
        output.unlink(missing_ok=True)
        hivelet.convert(job.tables["t"].folder, output, schema=column_list(job.tables["t"]))
        return []

    return run


SUBJECTS: dict[str, Runner] = {
    "DuckDB": partial(counting, by_duckdb),
    "Polars": partial(counting, by_polars),
    "Polars, all in memory": partial(counting, by_polars_in_memory),
    "pyarrow": partial(counting, by_pyarrow),
    "hivelet.convert": converting,
}


def python(root: Path, size: float) -> list[Job]:
    job = Job("sequencefile, in Python", "", {"t": lineitem(root, size, "sequencefile")}, "", ["Library"])
    into = {"hivelet.convert": "parquet"}
    return [replace(job, name=name, subject=name, into=into.get(name)) for name in SUBJECTS]
