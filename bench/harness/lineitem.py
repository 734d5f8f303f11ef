"""TPC-H's lineitem at scale 0.5, in every format."""

from pathlib import Path

from .data import converted, tpch_text
from .model import Job, Source, columns

COLUMNS = columns(
    "l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity DECIMAL(15,2), "
    "l_extendedprice DECIMAL(15,2), l_discount DECIMAL(15,2), l_tax DECIMAL(15,2), l_returnflag STRING, "
    "l_linestatus STRING, l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct STRING, "
    "l_shipmode STRING, l_comment STRING"
)

QUERIES = {
    "narrow": """SELECT sum(l_extendedprice * l_discount) FROM t
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
        AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
    "wide": """SELECT l_returnflag, l_linestatus, sum(l_quantity) AS a, sum(l_extendedprice) AS b,
        sum(l_extendedprice * (1 - l_discount)) AS c, sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS d,
        count(*) AS e FROM t WHERE l_shipdate <= DATE '1998-09-02'
        GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus""",
    "every": f"""SELECT {", ".join(f"max({name}) AS m_{name}" for name, _ in COLUMNS)} FROM t
        WHERE l_partkey + l_suppkey <> l_orderkey""",
}

NATIVE = ["Polars", "DuckDB", "DataFusion", "ClickHouse"]
READERS = {
    **dict.fromkeys(["text", "csv", "json", "gzip", "parquet"], NATIVE),
    "avro": ["DataFusion", "ClickHouse"],
    "orc": ["ClickHouse"],
    "sequencefile": ["Spark"],
    "rcfile": ["Spark"],
}


def lineitem(root: Path, size: float, format: str = "text") -> Source:
    return converted(Source("text", tpch_text(root, 0.5 * size, "lineitem"), COLUMNS), format)


def formats(root: Path, size: float) -> list[Job]:
    jobs = []
    for format, peers in READERS.items():
        tables = {"t": lineitem(root, size, format)}
        jobs += [Job(format, name, tables, sql, peers) for name, sql in QUERIES.items()]
        jobs.append(Job(format, "to Parquet", tables, "SELECT * FROM t", peers, into="parquet"))
    return jobs


def writers(root: Path, size: float) -> list[Job]:
    peers = {
        **dict.fromkeys(["text", "csv", "json"], ("Polars", "DuckDB")),
        **dict.fromkeys(["avro", "orc"], ("ClickHouse",)),
        **dict.fromkeys(["sequencefile", "rcfile", "xmlfile"], ()),
    }
    tables = {"t": lineitem(root, size, "parquet")}
    jobs = [Job("from Parquet", f"to {into}", tables, "SELECT * FROM t", peers[into], into) for into in peers]
    return [*jobs, Job("from Parquet", "printed", tables, "SELECT * FROM t", ())]
