"""Signals, the GIL, forks and memory. Each program has a process of its own, since a fault would hang it."""

import subprocess
import sys
import textwrap

import pytest

START = """
import os, signal, sys, threading, time, hivelet
connection = hivelet.connect()
numbers = "(SELECT posexplode(split(space(9999), ' ')) AS (n, s))"
ENDLESS = f"SELECT a.n, b.s FROM {numbers} a, {numbers} b, {numbers} c"
SILENT = ENDLESS + " WHERE hash(a.n, b.n, c.n) = 0.5"
"""


def run(program):
    done = subprocess.run(
        [sys.executable, "-c", START + textwrap.dedent(program)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(
    "work",
    [
        "connection.sql(SILENT).fetchall()",
        "connection.sql(SILENT).to_arrow()",
        "polars.DataFrame(connection.sql(SILENT))",
        "connection.sql('CREATE TABLE t AS ' + SILENT)",
        "hivelet.write(connection.sql(ENDLESS), 'out/a.orc')",
        "hivelet.write(pyarrow.RecordBatchReader.from_stream(connection.sql(ENDLESS)), 'out/a.orc')",
    ],
)
def test_ctrl_c_from_a_thread_that_needs_the_gil_stops_the_work(work):
    printed = run(f"""
        import polars, pyarrow
        os.mkdir("out")
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            try:
                {work}
            except Exception:
                time.sleep(0.01)
        except KeyboardInterrupt:
            print(os.listdir("out"), connection.sql("SHOW TABLES").fetchall())
    """)
    assert printed == "[] []"


def test_a_forked_process_reads_and_writes():
    printed = run("""
        connection.sql("CREATE TEMPORARY TABLE t AS SELECT 7")
        hivelet.write(connection.sql(ENDLESS + " LIMIT 50000"), "a.parquet")
        result = hivelet.read("a.parquet")
        half_read = iter(connection.sql(ENDLESS))
        if os.fork() == 0:
            print([hivelet.write(result, "b." + to).rows for to in ("orc", "parquet", "csv.gz")])
            for inherited in (half_read.__next__, lambda: connection.sql("SELECT 1")):
                try:
                    inherited()
                except hivelet.InvalidError as error:
                    print("before the fork" in str(error))
            sys.exit()
        print(os.wait()[1], connection.sql("SELECT * FROM t").first()[0])
    """)
    assert printed.split("\n") == ["[50000, 50000, 50000]", "True", "True", "0 7"]


def test_a_slow_consumer_holds_little_memory_and_may_be_left_at_exit():
    printed = run("""
        import resource
        rows = iter(connection.sql(f"SELECT space(1000 + a.n % 2) FROM {numbers} a, {numbers} b"))
        next(rows)
        time.sleep(2)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
    """)
    assert int(printed) < 400


def test_a_bucket_is_written_and_read_on_both_sides_of_a_fork(aws):
    printed = run("""
        hivelet.write(connection.sql("SELECT 1 AS n"), "s3://data/fork/a.parquet")
        result = hivelet.read("s3://data/fork/*.parquet")
        if os.fork() == 0:
            hivelet.write(result, "s3://data/fork/b.parquet")
            sys.exit()
        print(os.wait()[1], connection.sql("SELECT sum(n) FROM 's3://data/fork'").first()[0], result.first()[0])
    """)
    assert printed == "0 2 1"
