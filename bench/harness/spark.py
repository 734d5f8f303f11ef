"""hivelet on Spark beside Spark's own Hive reader, on a SequenceFile. Each runs warm, in a local session."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .lineitem import QUERIES, lineitem
from .model import Job
from .peers import Run, Runner, spark_query, spark_session
from .subject import declare


def data_source(job: Job, sql: str, output: Path, where: str = "TRUE") -> Run:
    """Spark does not pass on a query's columns, so they are named in an option."""
    connection, source = spark_session(output), job.tables["t"]
    used = [name for name, _ in source.columns if name in sql or "SELECT *" in sql]
    options = {"ddl": declare("t", source), "columns": ",".join(used), "where": where}
    query = spark_query(connection, job, sql, output)

    def run() -> Iterable[Iterable[object]]:
        connection.read.format("hivelet").options(**options).load().createOrReplaceTempView("t")
        return query()

    return run


def data_source_with_where(job: Job, sql: str, output: Path) -> Run:
    return data_source(job, sql, output, where=sql.partition("WHERE")[2])


def conversion(job: Job, sql: str, output: Path) -> Run:
    import hivelet.spark

    connection, ddl = spark_session(output), declare("t", job.tables["t"])

    def run() -> list[list[str]]:
        hivelet.spark.convert(connection, None, output, ddl=ddl, to=job.into, mode="overwrite")
        return []

    return run


SUBJECTS: dict[str, Runner] = {"source": data_source, "where": data_source_with_where, "conversion": conversion}


def spark(root: Path, size: float) -> list[Job]:
    tables = {"t": lineitem(root, size, "sequencefile")}
    job = Job("sequencefile, on Spark", "to Parquet", tables, "SELECT * FROM t", ["Spark"], subject="source")
    return [
        *(replace(job, name=name, sql=sql) for name, sql in QUERIES.items()),
        replace(job, name="narrow, with where", sql=QUERIES["narrow"], subject="where"),
        replace(job, into="parquet"),
        replace(job, name="hivelet.spark.convert", into="parquet", subject="conversion"),
    ]
