"""Real Hive, pyarrow and fastavro read from hivelet's files the rows that went in.

Run with `HIVELET=target/debug/hivelet pytest tests/interchange`. It needs Java 17, and `requirements.txt` beside it.
"""

import base64
import math
import os
import random
import struct
import subprocess
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow
import pyarrow.orc
import pyarrow.parquet
import pytest

HIVELET = Path(os.environ["HIVELET"]).resolve()
REAL_HIVE = Path(__file__).with_name("real-hive")
ROWS = 1500
EPOCH = datetime(1970, 1, 1)
pick = random.Random(1)


class Nanos(int):
    """A timestamp, in nanoseconds since 1970."""


@dataclass
class Alternative:
    tag: int
    value: object


def integer(bits):
    return lambda: pick.choice([-(1 << bits), (1 << bits) - 1, 0, pick.getrandbits(bits) >> pick.randrange(bits)])


def decimal(precision, scale):
    limit = 10**precision - 1
    return lambda: Decimal(f"{pick.choice([limit, -limit, 0, 10, pick.randint(-limit, limit)])}E-{scale}")


def moment(first, last):
    span = (last - first) // timedelta(milliseconds=1)
    return lambda: first + timedelta(milliseconds=pick.choice([0, span, pick.randrange(span), pick.randrange(span)]))


def word():
    return pick.choice(["a", "żółw 東京 🐝", " padded ", 'q"t', "a,b", "NULL", f"word {pick.randrange(1000)}"])


def maybe(make):
    return None if pick.randrange(8) == 0 else make()


def some(make):
    return [make() for _ in range(pick.randint(1, 3))]


# Hive 2.3 ignores the calendar mark of Parquet and Avro, so dates start after the Julian calendar ended.
any_time = moment(datetime(1583, 1, 1), datetime(9999, 12, 31, 23, 59, 59))
SPECIAL = [math.nan, math.inf, -math.inf, 0.0, 1.5]
COLUMNS = {
    "flag": ("BOOLEAN", lambda: pick.random() < 0.5),
    "tiny": ("TINYINT", integer(7)),
    "small": ("SMALLINT", integer(15)),
    "mid": ("INT", integer(31)),
    "big": ("BIGINT", integer(63)),
    "f": ("FLOAT", lambda: struct.unpack("f", struct.pack("f", pick.choice([*SPECIAL, 3.4e38, 1e-10])))[0]),
    "d": ("DOUBLE", lambda: pick.choice([*SPECIAL, 1.7976931348623157e308, 5e-324, pick.random()])),
    "wide": ("DECIMAL(38,10)", decimal(38, 10)),
    "price": ("DECIMAL(7,2)", decimal(7, 2)),
    "s": ("STRING", lambda: pick.choice(["", word(), word() * 30])),
    "vc": ("VARCHAR(12)", word),
    "ch": ("CHAR(4)", lambda: pick.choice(["abcd", "日本語文"])),
    "bin": ("BINARY", lambda: pick.randbytes(pick.randint(1, 20))),
    "dt": ("DATE", lambda: any_time().date()),
    "ts": ("TIMESTAMP", moment(datetime(1900, 1, 1), datetime(2200, 1, 1))),
    "far": ("TIMESTAMP", any_time),
    "fine": ("TIMESTAMP", lambda: Nanos(pick.randint(-(2 * 10**18), 7 * 10**18))),
    "nums": ("ARRAY<INT>", lambda: pick.choice([[], [*some(lambda: maybe(integer(31))), 1]])),
    "attrs": ("MAP<STRING,DECIMAL(7,2)>", lambda: {word(): maybe(decimal(7, 2))}),
    "pair": ("STRUCT<n:INT,label:STRING>", lambda: (maybe(integer(31)), word())),
    "deep": ("ARRAY<STRUCT<k:STRING,v:MAP<STRING,ARRAY<INT>>>>", lambda: some(lambda: (word(), {"k": [1, None]}))),
    "u": ("UNIONTYPE<INT,STRING>", lambda: pick.choice([Alternative(0, 7), Alternative(1, word())])),
}
DATA = [{"id": row, **{name: maybe(make) for name, (_, make) in COLUMNS.items()}} for row in range(ROWS)]


def as_text(value, level):
    """Hive's default text form, written here so that the source table owes nothing to hivelet."""
    match value:
        case None:
            return "\\N"
        case list() | tuple():
            return chr(level).join(as_text(item, level + 1) for item in value)
        case dict():
            return chr(level).join(f"{key}{chr(level + 1)}{as_text(item, level + 2)}" for key, item in value.items())
        case Alternative():
            return f"{value.tag}{chr(level)}{value.value}"
        case Nanos():
            return f"{EPOCH + timedelta(seconds=value // 10**9)}.{value % 10**9:09}"
        case bytes():
            return base64.b64encode(value).decode()
        case float():
            return repr(value).replace("nan", "NaN").replace("inf", "Infinity")
        case Decimal():
            return f"{value:f}"
    return str(value)


@dataclass(frozen=True)
class Case:
    name: str
    storage: str
    settings: str = ""
    without: tuple[str, ...] = ()

    def columns(self):
        return ["id", *(name for name in COLUMNS if name not in self.without)]

    def declare(self, folder):
        columns = ", ".join(f"{name} {COLUMNS.get(name, ['INT'])[0]}" for name in self.columns())
        storage, _, properties = self.storage.partition(" TBLPROPERTIES ")
        properties = properties and f"TBLPROPERTIES {properties}"
        return (
            f"CREATE EXTERNAL TABLE {self.name} ({columns}) {storage} LOCATION '{folder / self.name}' {properties};\n"
        )


def compressed(codec, kind="BLOCK"):
    prefix = "SET mapreduce.output.fileoutputformat.compress"
    return f"SET hive.exec.compress.output=true; {prefix}.codec={HADOOP_CODECS[codec]}; {prefix}.type={kind};"


HADOOP_CODECS = {
    name.lower(): f"org.apache.hadoop.io.compress.{name}Codec" for name in ["Default", "Gzip", "BZip2", "Snappy", "Lz4"]
}
SERDE = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.{}' STORED AS {}"
HADOOP_FORMATS = {
    "text": "STORED AS TEXTFILE",
    "seq": "STORED AS SEQUENCEFILE",
    "seqbin": SERDE.format("lazybinary.LazyBinarySerDe", "SEQUENCEFILE"),
    "rcbin": "STORED AS RCFILE",
    "rctext": SERDE.format("columnar.ColumnarSerDe", "RCFILE"),
}
SOURCE = Case("source", "")
HADOOP = [
    *(Case(name, storage) for name, storage in HADOOP_FORMATS.items()),
    *(
        Case(f"{name}_{c}", HADOOP_FORMATS[name], compressed(c))
        for name in ["text", "seq", "rcbin"]
        for c in HADOOP_CODECS
        if (name, c) != ("rcbin", "bzip2")  # Hive cannot read even its own such files.
    ),
    *(Case(f"seq_record_{c}", HADOOP_FORMATS["seqbin"], compressed(c, "RECORD")) for c in HADOOP_CODECS),
    Case("with_escapes", "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\'"),
]
ORC = {
    c: Case(f"orc_{c}", f"STORED AS ORC TBLPROPERTIES ('orc.compress'='{c.upper()}')")
    for c in ["none", "zlib", "snappy", "lz4", "zstd"]
}
PARQUET = {
    c: Case(f"parquet_{c}", f"STORED AS PARQUET TBLPROPERTIES ('parquet.compression'='{c.upper()}')", without=("u",))
    for c in ["uncompressed", "snappy", "gzip", "zstd"]
}
AVRO = {
    c: Case(f"avro_{c}", "STORED AS AVRO", f"SET hive.exec.compress.output=true; SET avro.output.codec={c};", ("fine",))
    for c in ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"]
}
ALL = [*HADOOP, *ORC.values(), *PARQUET.values(), *AVRO.values()]


def run(command, script, folder):
    (folder / "script.hql").write_text(script)
    done = subprocess.run([*command, "-S", "-f", "script.hql"], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a table that hivelet wrote for each case."""
    folder = tmp_path_factory.mktemp("tables")
    (folder / "source").mkdir()
    (folder / "source/rows").write_text("".join(as_text(tuple(row.values()), 1) + "\n" for row in DATA))
    script = SOURCE.declare(folder)
    for case in ALL:
        script += f"RESET; {case.settings} {case.declare(folder)}"
        script += f"INSERT INTO {case.name} SELECT {', '.join(case.columns())} FROM source;\n"
    run([HIVELET, "--warehouse", "warehouse"], script, folder)
    return folder


@pytest.fixture(scope="module")
def read_by_hive(folder):
    """What Hive prints for each table, as rows of fields by column, and its messages."""
    script = "SET hive.cli.errors.ignore=true;\n"
    for case in [SOURCE, *ALL]:
        columns = ", ".join("hex(bin)" if name == "bin" else name for name in case.columns())
        script += f"{case.declare(folder)} SELECT '{case.name}', {columns} FROM {case.name};\n"
    printed, messages = run([REAL_HIVE], script, folder)
    rows = [line.split("\t") for line in printed.split("\n")]
    return {
        case.name: [dict(zip(case.columns(), row[1:], strict=True)) for row in rows if row[0] == case.name]
        for case in [SOURCE, *ALL]
    }, messages


@pytest.mark.parametrize("case", ALL, ids=lambda case: case.name)
def test_hive_reads(read_by_hive, case):
    tables, messages = read_by_hive
    assert len(tables[case.name]) == len(tables["source"]) == ROWS, messages
    for expected, found in zip(tables["source"], tables[case.name], strict=True):
        assert found == {name: expected[name] for name in case.columns()}


def plain(value):
    """One form for the values that went in and for those that each library gives."""
    match value:
        case list() | tuple():
            return [plain(item) for item in value]
        case dict() if "n" in value or "v" in value:
            return plain(list(value.values()))
        case dict():
            return plain(list(value.items()))
        case Alternative():
            return value.value
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None)
        case float() if math.isnan(value):
            return "NaN"
        case date() | datetime() | int() | float() | str() | bytes() | Decimal() | None:
            return value
    raise TypeError(value)


def assert_rows(rows, columns):
    assert len(rows) == ROWS
    for expected, found in zip(DATA, rows, strict=True):
        assert {name: plain(found[name]) for name in columns} == {name: plain(expected[name]) for name in columns}


def assert_arrow(table):
    if "fine" in table.column_names:
        index = table.column_names.index("fine")
        table = table.set_column(index, "fine", table["fine"].cast(pyarrow.int64()))
    assert_rows(table.to_pylist(), table.column_names)


def only_file(folder, case):
    (file,) = (folder / case.name).iterdir()
    return file


@pytest.mark.parametrize("codec", ORC)
def test_pyarrow_reads_orc(folder, codec):
    file = pyarrow.orc.ORCFile(only_file(folder, ORC[codec]))
    assert file.compression == codec.upper().replace("NONE", "UNCOMPRESSED")
    # pyarrow reads ORC's timestamps only as 64 bits of nanoseconds.
    assert_arrow(file.read([name for name in ORC[codec].columns() if name != "far"]))


@pytest.mark.parametrize("codec", PARQUET)
def test_pyarrow_reads_parquet(folder, codec):
    path, columns = only_file(folder, PARQUET[codec]), PARQUET[codec].columns()
    assert pyarrow.parquet.read_metadata(path).row_group(0).column(0).compression == codec.upper()
    assert_arrow(pyarrow.parquet.ParquetFile(path).read([name for name in columns if name != "far"]))
    assert_arrow(pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us").read(["far"]))


@pytest.mark.parametrize("codec", AVRO)
def test_fastavro_reads(folder, codec):
    with only_file(folder, AVRO[codec]).open("rb") as file:
        reader = fastavro.reader(file)
        assert reader.codec == codec
        assert_rows(list(reader), AVRO[codec].columns())
