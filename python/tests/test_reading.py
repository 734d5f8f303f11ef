import io
import os
import pickle
import subprocess
import sys
import warnings
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pytest

import hivelet

CONSUMERS = {
    "pyarrow": lambda result: pyarrow.table(result).to_pylist(),
    "polars": lambda result: polars.DataFrame(result).to_dicts(),
    "pandas": lambda result: pandas.DataFrame.from_arrow(result).to_dict("records"),
    "duckdb": lambda result: duckdb.sql("FROM result").to_arrow_table().to_pylist(),
}
OWN_WAYS = {
    "rows": lambda result: [row._asdict() for row in result],
    "to_arrow": lambda result: result.to_arrow().to_pylist(),
    "to_polars": lambda result: result.to_polars().to_dicts(),
    "to_pandas": lambda result: result.to_pandas().to_dict("records"),
}
ALL_WAYS = CONSUMERS | OWN_WAYS


@pytest.mark.parametrize("way", ALL_WAYS)
@pytest.mark.parametrize("name", ["a.seq", "a.rc"])
def test_every_consumer_gets_all_rows_in_order_each_time(way, name):
    rows = [{"id": id, "note": "é" * (id % 3) + "x" * (id % 20)} for id in range(10_000)]
    hivelet.write(pyarrow.Table.from_pylist(rows), name)
    result = hivelet.read(Path(name))
    assert ALL_WAYS[way](result) == rows
    assert ALL_WAYS[way](result) == rows


def test_duckdb_joins_a_result_with_itself():
    numbers = hivelet.read(b"n\n1\n2\n3\n")  # noqa: F841
    assert duckdb.sql("SELECT count(*) FROM numbers a, numbers b WHERE a.n < b.n").fetchall() == [(3,)]


def test_values_stay_exact():
    text = b"""{"n": 12345678901234567890.123456789012345678, "at": "0001-01-01 00:00:00.000001", "day": "9999-12-31",
        "deep": [{"m": {"k": [1, null]}}], "big": 9007199254740993}"""
    schema = "n DECIMAL(38,18), at TIMESTAMP, day DATE, deep ARRAY<STRUCT<m:MAP<STRING,ARRAY<INT>>>>, big BIGINT"
    result = hivelet.read(text, schema=schema)
    number = Decimal("12345678901234567890.123456789012345678")
    row = (number, datetime(1, 1, 1, 0, 0, 0, 1), date(9999, 12, 31), [{"m": {"k": [1, None]}}], 2**53 + 1)
    assert result.fetchall() == [row]
    assert tuple(result.to_arrow().to_pylist(maps_as_pydicts="strict")[0].values()) == row
    assert result.to_polars().select("n", "at", "day").row(0) == row[:3]
    assert result.to_pandas().big[0] == row[4]


@pytest.mark.parametrize("way", OWN_WAYS)
@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("STRING", b"\xff" * 20, "not UTF-8"),
        ("STRING", b"\xff", "not UTF-8"),
        ("TIMESTAMP", b"2024-01-01 00:00:00.000000001", "time_unit"),
    ],
)
def test_a_value_that_does_not_fit_is_a_typed_error_in_mid_stream(way, kind, value, cause):
    result = hivelet.read(b"2024-01-01 00:00:00\n" * 9999 + value, ddl=f"CREATE TABLE t (v {kind})")
    with pytest.raises(hivelet.UnrepresentableError, match=cause) as caught:
        OWN_WAYS[way](result)
    assert (caught.value.row, caught.value.column) == (10_000, "v")


def test_nanoseconds_reach_arrow():
    result = hivelet.read(b"at\n2024-01-01 00:00:00.000000001\n", time_unit="ns")
    assert pyarrow.table(result)["at"][0].value % 1000 == 1


@pytest.mark.parametrize("way", ALL_WAYS)
def test_a_damaged_file_is_never_a_short_result(way):
    hivelet.write(pyarrow.table({"id": range(20_000)}), "a.seq")
    os.truncate("a.seq", os.path.getsize("a.seq") - 3)
    with pytest.raises(hivelet.MalformedError if way in OWN_WAYS else Exception, match="a.seq.*cut short"):
        ALL_WAYS[way](hivelet.read("a.seq"))


@pytest.mark.parametrize("way", [*ALL_WAYS.values(), hivelet.Result.first])
def test_values_read_as_null_are_a_warning(way):
    result = hivelet.read(b"id\nx\n2\n", schema={"id": "INT"}, header=True)
    with pytest.warns(hivelet.DataWarning, match="1 value of column id"):
        way(result)


def test_a_warning_can_be_made_an_error():
    with warnings.catch_warnings(), pytest.raises(hivelet.DataWarning):
        warnings.simplefilter("error")
        hivelet.read(b"id\nx\n", schema="id INT", header=True).to_arrow()


def test_options_and_guesses():
    text = "Title\nday;Größe;note\n01/02/2024;1,5;a\n03/04/2024;2,5;b\n".encode("cp1252")
    with pytest.warns(hivelet.DataWarning) as notes:
        hivelet.read(text, encoding="windows-1252")
    assert notes[0].filename == __file__
    assert any('date_order="dmy"' in str(note.message) for note in notes)
    options = {"delimiter": ";", "header": 2, "encoding": "windows-1252", "date_order": "dmy", "decimal_separator": ","}
    result = hivelet.read(io.BytesIO(text), columns=["größe", "day"], limit=1, **options)
    assert (result.columns, result.types) == (["Größe", "day"], ["double", "date"])
    assert result.fetchall() == [(1.5, date(2024, 2, 1))]
    assert hivelet.read(b"<r><a><n>1</n></a></r>", record="a").fetchall() == [(1,)]


def test_folders_and_their_ddl(monkeypatch):
    hivelet.write(pyarrow.table({"id": [1, 2], "day": [5, 6]}), "t", format="orc", partition_by="day")
    by_path, by_ddl = hivelet.read("t"), hivelet.read(ddl=hivelet.read("t").ddl())
    monkeypatch.chdir("/")
    assert by_path.fetchall() == by_ddl.fetchall() == [(1, 5), (2, 6)]


def test_rows_keep_any_name():
    row = hivelet.read(b'{"_c0": 1, "count": 2, "a b": 3, "_fields": 4}').first()
    assert (row._c0, row.count, getattr(row, "a b"), row[3]) == (1, 2, 3, 4)
    assert pickle.loads(pickle.dumps(row))._asdict() == {"_c0": 1, "count": 2, "a b": 3, "_fields": 4}


def test_errors_are_typed_and_name_pythons_cures():
    with pytest.raises(FileNotFoundError) as caught:
        hivelet.read("nowhere.csv")
    assert pickle.loads(pickle.dumps(caught.value)).file.endswith("nowhere.csv")
    with pytest.raises(hivelet.InvalidError, match="no column nme"):
        hivelet.read(b"name\na\n", columns="nme")
    with pytest.raises(hivelet.MalformedError, match="encoding="):
        hivelet.read(bytes(range(256)))
    with pytest.raises(hivelet.UnrepresentableError, match="NUL"):
        pyarrow.table(hivelet.read(rb'{"a\u0000": 1}'))


def test_plugins_load_by_argument_and_from_the_configuration_folder(plugin):
    hivelet.write(pyarrow.table({"host": ["a"]}), "a.logfmt", plugins=plugin)
    assert Path("a.logfmt").read_text() == "host=a\n"
    Path("configuration/hivelet/plugins").mkdir(parents=True)
    Path("configuration/hivelet/plugins", plugin.name).symlink_to(plugin)
    assert hivelet.read("a.logfmt", schema="host STRING").fetchall() == [("a",)]


def test_rows_need_no_other_package():
    Path("hivelet").symlink_to(Path(hivelet.__file__).parent)
    program = "import hivelet; print(hivelet.read(b'id,total\\n1,2.50\\n').fetchall())"
    printed = subprocess.check_output([sys.executable, "-S", "-c", program], text=True)
    assert printed == "[Row(id=1, total=Decimal('2.50'))]\n"


def test_the_manual(examples):
    exec(examples("python.md"), {})
