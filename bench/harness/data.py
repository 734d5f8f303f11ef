"""Making data once, and keeping it for later runs."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .model import CHECKOUT, Source, quoted
from .peers import duckdb_scan
from .subject import declare


def cached(folder: Path, make: Callable[[Path], None]) -> Path:
    """Has `make` fill `folder`, unless an earlier run did."""
    if not folder.exists():
        print(f"making {folder}", file=sys.stderr)
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        make(partial)
        partial.rename(folder)
    return folder


def run_duckdb(sql: str) -> None:
    # In a process of its own: a child's peak memory counts from its parent's size.
    program = "import duckdb, sys; duckdb.execute('SET enable_progress_bar = false;' + sys.argv[1])"
    subprocess.run([sys.executable, "-c", program, sql], check=True)


def write_with_duckdb(query: str, format: str, folder: Path) -> None:
    delimited = "csv, header false, delimiter '|', quote ''"
    name, options = {
        "text": ("rows.csv", delimited),
        "gzip": ("rows.csv.gz", delimited),
        "csv": ("rows.csv", "csv, header false"),
    }.get(format, (f"rows.{format}", format))
    run_duckdb(f"COPY ({query}) TO {quoted(folder / name)} (format {options})")


def write_with_hive(source: Source, format: str, folder: Path) -> None:
    script = "SET mapreduce.input.fileinputformat.split.maxsize=1000000000000;"
    script += declare("source", source) + declare("target", Source(format, folder, source.columns))
    script += "INSERT INTO target SELECT * FROM source"
    subprocess.run([CHECKOUT / "tests/interchange/real-hive", "-S", "-e", script], check=True)
    for file in list(folder.iterdir()):
        if file.name.startswith("."):
            file.unlink()
        else:
            file.rename(file.with_suffix(f".{format}"))


def converted(source: Source, format: str) -> Source:
    """The same rows in another format, as Hive writes its own formats and DuckDB the others."""

    def make(folder: Path) -> None:
        if format in ("avro", "orc", "sequencefile", "rcfile"):
            write_with_hive(source, format, folder)
        else:
            write_with_duckdb(f"FROM {duckdb_scan(source)}", format, folder)

    return replace(source, format=format, folder=cached(source.folder.with_name(format), make))


def tpch_text(root: Path, scale: float, table: str) -> Path:
    """A TPC-H table as text, without the generator's delimiter at the end of each line."""

    def make(folder: Path) -> None:
        command = ["tpchgen-cli", "--scale-factor", str(scale), "--tables", table, "--stdout"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as generator, open(folder / "rows.csv", "wb") as file:
            subprocess.run(["sed", "s/|$//"], stdin=generator.stdout, stdout=file, check=True)
        if generator.returncode != 0:
            raise RuntimeError("tpchgen-cli failed")

    return cached(root / f"{table}-{scale:g}" / "text", make)
