"""`convert`, `cat` and the library on lineitem, with the columns given and with each engine's own inference."""

from dataclasses import replace
from pathlib import Path

from .data import cached, run_duckdb
from .lineitem import lineitem
from .model import Job, Source, column_list, quoted
from .peers import duckdb_scan

PEERS = ["Polars", "DuckDB"]


def with_header(source: Source) -> Source:
    def make(folder: Path) -> None:
        run_duckdb(f"COPY (FROM {duckdb_scan(source)}) TO {quoted(folder / 'rows.csv')} (header true)")

    return replace(source, folder=cached(source.folder.with_name("csv-with-header"), make))


def convert(root: Path, size: float) -> list[Job]:
    jobs = []
    for format in ("csv", "json"):
        for inferred in (False, True):
            source = lineitem(root, size, format)
            source = with_header(source) if inferred and format == "csv" else source
            source, path = replace(source, inferred=inferred), str(source.folder)
            columns = [] if inferred else [column_list(source)]
            flags = [] if inferred else ["--schema", *columns]
            group = f"{format}, {'inferred' if inferred else 'columns given'}"
            job = Job(group, "", {"t": source}, "SELECT * FROM t", PEERS, into="parquet")
            jobs += [
                replace(job, name="convert", command=["hivelet", "-S", "convert", path, "OUT.parquet", *flags]),
                replace(job, name="cat", into="json", command=["hivelet", "cat", path, "--to=jsonl", *flags, ">OUT"]),
                replace(job, name="library, convert", command=["examples/convert", path, "OUT.parquet", *columns]),
                replace(
                    job,
                    name="library, batches",
                    peers=["Polars"],
                    into=None,
                    counts_rows=True,
                    command=["examples/batches", path, *columns],
                ),
            ]
    return jobs
