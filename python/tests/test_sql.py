import math
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

import hivelet


@pytest.fixture
def connection():
    with hivelet.connect("warehouse", variables={"secret": "'"}) as connection:
        yield connection


def test_a_script_runs_once_and_its_last_query_any_number_of_times(connection):
    before = connection.sql("CREATE TABLE t (id INT) STORED AS RCFILE; INSERT INTO t VALUES (1), (2); SELECT * FROM t")
    assert connection.sql("INSERT OVERWRITE TABLE t VALUES (3)").rows_written == 1
    assert duckdb.sql("FROM before").fetchall() == before.fetchall() == [(1,), (2,)]
    assert connection.sql("SELECT * FROM t").fetchall() == [(3,)]
    assert connection.sql("SHOW TABLES").to_polars().rows() == [("t",)]


def test_statements_run_while_a_result_is_half_read(connection):
    rows = iter(connection.sql("SELECT posexplode(split(space(99999), ' '))"))
    assert next(rows)[0] == 0
    connection.sql("CREATE TABLE t (id INT)")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id: connection.sql("INSERT INTO t VALUES (?)", [id]), range(8)))
    assert connection.sql("SELECT sum(id) FROM t").first() == (28,)
    assert sum(1 for _ in rows) == 99_999


def test_a_result_keeps_its_temporary_tables():
    result = hivelet.connect().sql("CREATE TEMPORARY TABLE t AS SELECT 1; SELECT * FROM t")
    assert result.fetchall() == [(1,)]


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -5,
        -(2**63),
        10**30,
        0.1,
        -1e300,
        math.inf,
        Decimal("-0.000000000000000000001"),
        Decimal("1E+3"),
        "",
        b"\xff\0",
    ]
    + [date(1, 2, 3), datetime(9999, 12, 31, 1, 2, 3, 4), [1, None], {"k": ["v"]}],
)
def test_parameters_come_back_as_they_went(connection, value):
    assert connection.sql("SELECT ?", [value]).first() == (value,)


def test_text_stays_text(connection):
    pieces = [
        "'",
        '"',
        "\\",
        "`",
        ";",
        "--",
        "/*",
        "?",
        ":a",
        "${secret}",
        "${env:HOME}",
        "\n",
        "\0",
        "%",
        "\\u0041",
        "1",
        "😀",
    ]
    choices = random.Random(1).choices
    texts = ["".join(choices(pieces, k=5)) for _ in range(300)]
    assert connection.sql("SELECT " + ",".join("?" * len(texts)), texts).first() == tuple(texts)


def test_marks_are_found_only_in_code(connection):
    statement = r"SELECT '?\':a', 1-:a, :b AS `:a`, 2 IN :c, cast(NULL AS struct<x:int>) /* ? */; -- ?"
    zoned = datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    row = connection.sql(statement, {"a": -1, "b": zoned, "c": [1, 2]}).first()
    assert row == ("?':a", 2, datetime(2024, 1, 1, 10), True, None)


@pytest.mark.parametrize(
    ("statement", "values"),
    [
        ("SELECT ?, ?", [1]),
        ("SELECT ?", [1, 2]),
        ("SELECT :a", {}),
        ("SELECT ?", [10**40]),
        ("/**/ !echo ?", ["x"]),
        ("SET a=?", [1]),
        ("SELECT 1; !echo ?", ["x"]),
    ],
)
def test_parameters_that_are_refused(connection, statement, values):
    with pytest.raises(ValueError):
        connection.sql(statement, values)


def test_errors_and_warnings(connection):
    with pytest.raises(hivelet.InvalidError, match="2 | SELECT nope"):
        connection.sql("SELECT 1;\nSELECT nope")
    Path("rows").write_text("x\n")
    connection.sql("CREATE EXTERNAL TABLE t (id INT) LOCATION ?", [Path("rows")])
    for script in ["SELECT * FROM t", "CREATE TABLE u AS SELECT * FROM t"]:
        with pytest.warns(hivelet.DataWarning, match="read as NULL"):
            connection.sql(script).fetchall()
    connection.close()
    with pytest.raises(hivelet.InvalidError, match="closed"):
        connection.sql("SELECT 1")


def test_a_plugin_that_a_session_adds_writes_its_results(connection, plugin):
    connection.sql(f"ADD PLUGIN '{plugin}'")
    hivelet.write(connection.sql("SELECT 1 AS n"), "a.logfmt")
    assert Path("a.logfmt").read_text() == "n=1\n"
