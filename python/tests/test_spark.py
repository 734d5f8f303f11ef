"""On two executor processes, which all tests share."""

import os
import sys
import time
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession

import hivelet
import hivelet.spark

DDL = "CREATE EXTERNAL TABLE sales (id BIGINT, total DECIMAL(9,2)) PARTITIONED BY (day DATE) STORED AS SEQUENCEFILE"
SALES = [(id, Decimal(id) / 4, date(2024, 5, 1 + id // 100)) for id in range(300)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The driver's working folder, with a warehouse."""
    home = tmp_path_factory.mktemp("spark")
    with hivelet.connect(home / "warehouse") as connection:
        connection.sql(DDL)
        connection.sql("INSERT INTO sales PARTITION (day) VALUES " + ",".join("?" * len(SALES)), SALES)
    return home


@pytest.fixture(scope="module")
def spark(home, aws):
    settings = {
        **{f"spark.executorEnv.{name}": value for name, value in aws.variables.items()},
        "spark.driver.host": "127.0.0.1",
        "spark.executorEnv.SPARK_SCALA_VERSION": "2.13",
        "spark.log.level": "OFF",
        "spark.sql.python.filterPushdown.enabled": "true",
        "spark.sql.shuffle.partitions": "2",
        "spark.task.maxFailures": "2",
        "spark.ui.enabled": "false",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_HOME", pyspark.__path__[0])
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def sales(spark, home):
    """A reader of the table, with a task for each partition."""
    return lambda: spark.read.format("hivelet").options(
        warehouse=str(home / "warehouse"), table="sales", splitSize=2500
    )


def rows(data):
    return sorted(map(tuple, data.collect() if hasattr(data, "collect") else hivelet.read(data)))


def test_the_manual(spark, home, examples, monkeypatch):
    (home / "fixtures").symlink_to(Path("fixtures").resolve())
    monkeypatch.chdir(home)
    exec(examples("spark.md"), names := {"spark": spark})
    assert names["recent"].columns == ["id", "total"]
    assert rows("sales_rc") == rows("sales_parquet") == SALES


def test_a_large_file_is_cut_and_keeps_its_values(spark, tmp_path):
    line = '{{"Id": {}, "at": "0001-01-01 00:00:00.000001", "deep": [{{"m": {{"k": 1.10}}}}]}}\n'
    Path("a.json").write_text("".join(map(line.format, range(100))))
    schema = "Id INT, at TIMESTAMP, deep ARRAY<STRUCT<m:MAP<STRING,DECIMAL(3,2)>>>"
    frame = spark.read.format("hivelet").options(schema=schema, split_size=3000).load(str(tmp_path / "a.json"))
    found = frame.selectExpr("*", "spark_partition_id()").collect()
    assert frame.columns == ["Id", "at", "deep"]
    assert [row[:3] for row in found] == [
        (id, datetime(1, 1, 1, 0, 0, 0, 1), [({"k": Decimal("1.10")},)]) for id in range(100)
    ]
    assert len({row[3] for row in found}) == 3


def test_sparks_schema_describes_files_or_chooses_columns(spark, home, sales):
    described = (
        spark.read.format("hivelet").schema("id INT, total STRING, day STRING").load(str(home / "warehouse/sales"))
    )
    assert rows(described)[-1] == (299, "74.75", "2024-05-03")
    assert rows(sales().schema("day DATE, ID STRING").option("where", "id = 100").load()) == [(date(2024, 5, 2), "100")]


def test_partitions_are_pruned(sales):
    def tasks(frame):
        return frame.rdd.getNumPartitions()

    assert tasks(sales().option("where", "day > '2024-05-01'").load()) == 2
    pushed = sales().option("pushdown", True).load().filter("day IN ('2024-05-02', '2024-06-01') AND id % 100 = 1")
    assert (tasks(pushed), rows(pushed)) == (1, [SALES[101]])
    assert rows(sales().option("where", "day IS NULL").load()) == []


def test_a_filter_does_not_outlast_its_query(sales):
    def counts(frame):
        return frame.filter("day = '2024-05-02'").count(), frame.count()

    assert counts(sales().load()) == (100, 300)
    # Spark's fault, for which pushdown is not the default. Once this fails, it can be.
    assert counts(sales().option("pushdown", True).load()) == (100, 100)


def test_a_plugin_writes_and_reads_on_the_executors(spark, tmp_path, plugin):
    spark.sparkContext.addFile(str(plugin))
    options = {"format": "logfmt", "plugins": plugin.name}
    for _ in range(2):
        spark.range(0, 3, numPartitions=1).write.format("hivelet").options(**options).mode("append").save(
            str(tmp_path / "t")
        )
    frame = spark.read.format("hivelet").options(**options).schema("id INT").load(str(tmp_path / "t"))
    assert rows(frame) == [(0,), (0,), (1,), (1,), (2,), (2,)]


def test_a_conversion_whose_task_fails_once_matches_one_machine(spark, home, tmp_path, monkeypatch):
    real = hivelet.spark._convert._convert_share

    def failing_once(*arguments):
        context, outcome = pyspark.TaskContext.get(), hivelet.spark._convert._convert_share(*arguments)
        (tmp_path / f"attempt {context.partitionId()}.{context.attemptNumber()}").touch()
        if (context.partitionId(), context.attemptNumber()) == (1, 0):
            raise RuntimeError("lost, after its files were written")
        return outcome

    source, options = home / "warehouse/sales", {"ddl": DDL, "to": "parquet", "partition_by": "day"}
    monkeypatch.setattr(hivelet.spark._convert, real.__name__, failing_once)
    written = hivelet.spark.convert(spark, source, "spread", split_size=2500, **options)
    hivelet.convert(source, "alone", **options)
    assert hivelet.read("spread").fetchall() == hivelet.read("alone").fetchall() == SALES
    assert (written.rows, len(written.files)) == (300, 3)
    assert sorted(os.listdir()) == ["alone", "attempt 0.0", "attempt 1.0", "attempt 1.1", "attempt 2.0", "spread"]


def test_save_modes_and_warnings_of_a_conversion(spark):
    def convert(text, mode):
        Path("a.txt").write_text(text)
        hivelet.spark.convert(spark, "a.txt", "t.orc", ddl="CREATE TABLE t (id INT)", mode=mode)
        return sorted(str(row.id) for row in hivelet.read("t.orc"))

    assert convert("1", "error") == convert("2", "ignore") == ["1"]
    with pytest.raises(FileExistsError):
        convert("3", "error")
    with pytest.warns(hivelet.DataWarning, match="read as NULL"):
        assert convert("x", "append") == ["1", "None"]
    assert convert("", "overwrite") == [] and hivelet.read("t.orc").columns == ["id"]


def test_a_retried_task_adds_no_rows_and_a_failed_job_leaves_the_old_ones(spark, tmp_path):
    def save(first, failures):
        def flaky(batches):
            yield from batches
            context = pyspark.TaskContext.get()
            if context.partitionId() == 1 and context.attemptNumber() < failures:
                # Until the other task has written its file, beside the driver's empty one.
                while len(list(tmp_path.glob(".hivelet-job-*/*/part-*"))) < 2:
                    time.sleep(0.05)
                raise RuntimeError("lost")

        frame = spark.range(first, first + 4, numPartitions=2).mapInArrow(flaky, "id BIGINT")
        frame.write.format("hivelet").option("format", "avro").mode("overwrite").save(str(tmp_path / "t"))

    save(0, failures=1)
    with pytest.raises(Exception, match="lost"):
        save(10, failures=2)
    assert (rows("t"), os.listdir()) == ([(0,), (1,), (2,), (3,)], ["t"])


def test_a_job_commits_to_a_bucket(spark, home, aws):
    def keys():
        return [found["Key"] for found in aws.client.list_objects_v2(Bucket="data", Prefix="job/")["Contents"]]

    url, options = "s3a://data/job", {"ddl": DDL, "to": "parquet", "partition_by": "day", "split_size": 2500}
    for mode in ["error", "overwrite", "append"]:
        hivelet.spark.convert(spark, home / "warehouse/sales", url, mode=mode, **options)
    before = keys()
    with pytest.raises(FileExistsError):
        hivelet.spark.convert(spark, home / "warehouse/sales", url, **options)
    failing = spark.range(0, 2, numPartitions=1).selectExpr("if(id = 1, raise_error('lost'), id) AS id")
    with pytest.raises(Exception, match="lost"):
        failing.write.format("hivelet").option("format", "orc").mode("overwrite").save(url)
    assert keys() == before and len(before) == 6
    frame = spark.read.format("hivelet").schema("id BIGINT, total DECIMAL(9,2), day DATE").load(url)
    assert rows(frame) == sorted(SALES * 2)
