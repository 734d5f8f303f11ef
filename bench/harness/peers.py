"""The peers. Each runs warm, inside a Python process of its own, with the schema given."""

import re
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .model import Job, Source, Timing, column_list, quoted
from .subject import declare

Run = Callable[[], Iterable[Iterable[Any]]]
Runner = Callable[[Job, str, Path], Run]
SEPARATOR = {"text": "|", "gzip": "|", "csv": ","}


def duckdb_type(kind: str) -> str:
    kind = re.sub(r"ARRAY<(\w+)>", r"\1[]", kind)
    return kind.replace("<", "(").replace(">", ")").replace(":", " ")


def duckdb_scan(source: Source) -> str:
    files = quoted(source.folder / "[!._]*")
    if source.inferred:
        return f"read_{source.format}({files})"
    types = "{" + ", ".join(f"{name}: {quoted(duckdb_type(kind))}" for name, kind in source.columns) + "}"
    if source.format in SEPARATOR:
        quote = '"' if source.format == "csv" else ""
        options = f"delim={quoted(SEPARATOR[source.format])}, quote={quoted(quote)}, escape={quoted(quote)}"
        return f"read_csv({files}, columns={types}, {options}, header=false, auto_detect=false)"
    if source.format == "json":
        return f"read_json({files}, columns={types}, format='newline_delimited')"
    return f"read_parquet({files})"


def duckdb(job: Job, sql: str, output: Path) -> Run:
    import duckdb

    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    for name, source in job.tables.items():
        connection.execute(f"CREATE VIEW {name} AS FROM {duckdb_scan(source)}")
    if job.into:
        options = {"text": "csv, delimiter '|', header false", "csv": "csv, header false"}.get(job.into, job.into)
        sql = f"COPY ({sql}) TO {quoted(output)} (format {options})"
    return lambda: connection.execute(sql).fetchall()


def polars(job: Job, sql: str, output: Path) -> Run:
    import polars as pl

    plain = {"BIGINT": pl.Int64, "INT": pl.Int32, "STRING": pl.String, "DATE": pl.Date, "DOUBLE": pl.Float64}
    plain |= {"BOOLEAN": pl.Boolean, "TIMESTAMP": pl.Datetime}

    def scan(source: Source) -> Any:
        if source.format == "parquet":
            return pl.scan_parquet(source.files())
        if source.inferred and source.format == "json":
            return pl.scan_ndjson(source.files())
        if source.inferred:
            return pl.scan_csv(source.files(), try_parse_dates=True)
        # Polars is fastest with decimals as floats.
        schema = {name: pl.Float64 if kind.startswith("DECIMAL") else plain[kind] for name, kind in source.columns}
        if source.format == "json":
            return pl.scan_ndjson(source.files(), schema=schema)
        separator, quote = SEPARATOR[source.format], '"' if source.format == "csv" else None
        return pl.scan_csv(source.files(), schema=schema, has_header=False, separator=separator, quote_char=quote)

    def run() -> Any:
        frame = pl.SQLContext({name: scan(source) for name, source in job.tables.items()}).execute(sql)
        if job.into == "parquet":
            frame.sink_parquet(output, compression="snappy")
        elif job.into == "json":
            frame.sink_ndjson(output)
        elif job.into:
            frame.sink_csv(output, include_header=False, separator=SEPARATOR[job.into])
        elif job.counts_rows:
            return [[frame.collect(engine="streaming").height]]
        return [] if job.into else frame.collect(engine="streaming").rows()

    return run


def datafusion(job: Job, sql: str, output: Path) -> Run:
    import datafusion

    context = datafusion.SessionContext()
    for name, source in job.tables.items():
        columns = f"({column_list(source)})"
        format, options = source.format, ""
        if format in SEPARATOR:
            compression = "gzip" if format == "gzip" else "uncompressed"
            options = f"OPTIONS (has_header false, delimiter '{SEPARATOR[format]}', compression {compression})"
            format = "csv"
        columns = "" if format in ("parquet", "avro") else columns
        location = quoted(source.files()[0])
        context.sql(f"CREATE EXTERNAL TABLE {name} {columns} STORED AS {format} LOCATION {location} {options}")
    if job.into:
        sql = f"COPY ({sql}) TO {quoted(output)} STORED AS {job.into} OPTIONS (compression snappy)"
    return lambda: [row.values() for batch in context.sql(sql).collect() for row in batch.to_pylist()]


def clickhouse(job: Job, sql: str, output: Path) -> Run:
    from chdb import session

    formats = {"json": "JSONEachRow", "parquet": "Parquet", "orc": "ORC", "avro": "Avro"}
    connection = session.Session()
    connection.query("SET input_format_csv_trim_whitespaces = 0")
    connection.query("SET output_format_parquet_compression_method = 'snappy', engine_file_truncate_on_insert = 1")
    for name, source in job.tables.items():
        connection.query(f"SET format_csv_delimiter = '{SEPARATOR.get(source.format, ',')}'")
        columns = quoted(column_list(source).replace("STRING", "String"))
        files = quoted(source.files()[0] if len(source.files()) == 1 else source.folder / "*")
        sql = f"WITH {name} AS (SELECT * FROM file({files}, {formats.get(source.format, 'CSV')}, {columns})) {sql}"
    if job.into:
        sql = f"INSERT INTO FUNCTION file({quoted(output)}, {formats[job.into]}) {sql}"
    return lambda: [line.split("\t") for line in connection.query(sql, "TSVRaw").data().splitlines()]


def spark_session(output: Path) -> Any:
    from pyspark.sql import SparkSession

    metastore = "jdbc:derby:memory:metastore;create=true"
    settings = {
        "spark.driver.extraJavaOptions": f"-Dderby.stream.error.file={output.parent}/_derby.log",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.hadoop.javax.jdo.option.ConnectionURL": metastore,
        "spark.log.level": "OFF",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(output.parent / "_spark"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.config(map=dict(settings)).enableHiveSupport().getOrCreate()


def spark(job: Job, sql: str, output: Path) -> Run:
    connection = spark_session(output)
    for name, source in job.tables.items():
        connection.sql(declare(name, source))
    return spark_query(connection, job, sql, output)


def spark_query(connection: Any, job: Job, sql: str, output: Path) -> Run:
    def run() -> Any:
        frame = connection.sql(sql)
        if job.into:
            frame.write.mode("overwrite").format(job.into).save(str(output))
        return [] if job.into else frame.collect()

    return run


PEERS = {"Polars": polars, "DuckDB": duckdb, "DataFusion": datafusion, "ClickHouse": clickhouse, "Spark": spark}


def measure(runner: Runner, job: Job, folder: Path, runs: int) -> Timing:
    """The best of `runs` after one to warm up. If the job writes, its files are left in `folder`."""
    folder.mkdir()
    output = folder / f"rows.{job.into}"
    run, times = runner(job, job.sql, output), []
    for _ in range(runs + 1):
        start = time.perf_counter()
        rows = run()
        times.append(time.perf_counter() - start)
    if output.is_dir():
        for file in output.iterdir():
            shutil.move(file, folder)
    return Timing(min(times[1:]), [["NULL" if value is None else str(value) for value in row] for row in rows])
