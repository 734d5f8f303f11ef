import io
import os
import threading
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import hivelet

ROWS = [
    {
        "id": 1,
        "total": Decimal("1.10"),
        "day": date(1, 1, 1),
        "at": datetime(9999, 1, 1),
        "tags": ["a" * 20, None],
        "s": {"x": 1.5},
    },
    dict.fromkeys(["id", "total", "day", "at", "tags", "s"]) | {"id": 2},
]
TABLE = pyarrow.Table.from_pylist(ROWS)


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "seq", "rc"])
@pytest.mark.parametrize(
    "make",
    [
        lambda table: table,
        polars.from_arrow,
        lambda table: table.to_pandas(types_mapper=pandas.ArrowDtype),
        duckdb.from_arrow,
        lambda table: pyarrow.concat_tables([table, table]).combine_chunks().slice(2),
    ],
)
def test_any_stream_reads_back(make, extension):
    written = hivelet.write(make(TABLE), Path(f"a.{extension}"))
    assert written == hivelet.Written(2, [os.path.abspath(f"a.{extension}")])
    assert [row._asdict() for row in hivelet.read(written.files)] == ROWS


def test_types_that_hive_lacks():
    zoned = datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    frame = polars.DataFrame(
        {
            "kind": polars.Series(["a"], dtype=polars.Categorical),
            "big": polars.Series([2**64 - 1], dtype=polars.UInt64),
            "at": [zoned],
            "none": [None],
        }
    )
    hivelet.write(frame, "a.orc")
    assert hivelet.read("a.orc").fetchall() == [("a", 2**64 - 1, datetime(2024, 1, 1, 10), None)]


@pytest.mark.parametrize("value", ["'infinity'::DATE", "['10000-01-01'::TIMESTAMP]"])
def test_a_value_past_hives_range_is_an_error(value):
    with pytest.raises(hivelet.UnrepresentableError, match="row 20001, column v"):
        hivelet.write(duckdb.sql(f"SELECT if(range = 20000, {value}, NULL) AS v FROM range(30000)"), "a.parquet")


def test_a_large_table_of_lists_and_maps_is_taken_in_slices():
    maps = pyarrow.array(
        [{str(id): [id] * (id % 3)} for id in range(40_000)],
        pyarrow.map_(pyarrow.string(), pyarrow.list_(pyarrow.int64())),
    )
    table = pyarrow.table({"m": maps})
    hivelet.write(table, "a.avro")
    assert hivelet.read("a.avro", schema=table.schema).to_arrow() == table


@pytest.mark.parametrize("name", ["a.parquet", "a.avro"])
def test_nanoseconds_are_kept(name):
    table = pyarrow.table({"at": pyarrow.array([1], "timestamp[ns]")})
    hivelet.write(table, name)
    assert hivelet.read(name, time_unit="ns").to_arrow() == table


def test_a_result_keeps_what_arrow_cannot_hold():
    text, ddl = b"\xff\x010001-01-01 00:00:00.000000001\n", "CREATE TABLE t (s STRING, at TIMESTAMP)"
    hivelet.convert(text, "a.orc", ddl=ddl)
    hivelet.write(hivelet.connect().sql("SELECT * FROM 'a.orc'"), "a.seq")
    hivelet.convert("a.seq", back := io.BytesIO(), to="txt")
    assert back.getvalue() == text


def test_options():
    table = pyarrow.table({"id": [1, 2], "day": ["a/b", None]})
    written = hivelet.write(
        table, "t", format="csv", compression="gzip", partition_by=["day"], schema="n INT, day STRING"
    )
    assert [Path(file).parent.name for file in written.files] == ["day=__HIVE_DEFAULT_PARTITION__", "day=a%2Fb"]
    hivelet.convert("t", "a.csv", columns=["day", "n"], output_properties={"field.delim": ";"})
    assert Path("a.csv").read_text() == "day;n\n;2\na/b;1\n"
    with pytest.raises(FileExistsError, match="overwrite=True"):
        hivelet.convert("t", "a.csv")
    with pytest.raises(hivelet.InvalidError, match="being read"):
        hivelet.convert("a.csv", "a.csv", overwrite=True)
    with pytest.raises(hivelet.UnrepresentableError, match="row 1, column day"):
        hivelet.write(table, "b.orc", schema={"day": "DATE"})
    with pytest.raises(TypeError, match="__arrow_c_stream__"):
        hivelet.write([{"id": 1}], "b.orc")
    with pytest.raises(hivelet.InvalidError, match="not a stream of record batches"):
        hivelet.write(table["id"], "b.orc")


def test_a_generator_runs_on_the_callers_thread():
    threads = set()

    def batches():
        for start in range(0, 200_000, 1000):
            threads.add(threading.current_thread())
            # Its memory is NumPy's, which needs the GIL to let go of.
            yield pyarrow.record_batch({"id": pandas.RangeIndex(start, start + 1000).to_numpy()})

    hivelet.write(pyarrow.RecordBatchReader.from_batches(pyarrow.schema({"id": "int64"}), batches()), "a.parquet")
    assert pyarrow.parquet.read_table("a.parquet")["id"].to_pylist() == list(range(200_000))
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize(
    ("raised", "seen"), [(RuntimeError("boom"), hivelet.Error), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failing_generator_leaves_the_old_file(raised, seen):
    def batches():
        yield from TABLE.to_batches()
        raise raised

    Path("a.orc").write_text("old")
    with pytest.raises(seen, match=str(raised) or None):
        hivelet.write(pyarrow.RecordBatchReader.from_batches(TABLE.schema, batches()), "a.orc", overwrite=True)
    assert (os.listdir(), Path("a.orc").read_text()) == (["a.orc"], "old")
