"""Wrong settings, killed writers and stopped servers."""

import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import KEY, SECRET

SETUP = """CREATE TABLE t (n INT) PARTITIONED BY (p STRING) LOCATION 's3://@/t';
    INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO t VALUES (3, 'a')"""
OVERWRITE = "INSERT OVERWRITE TABLE t VALUES (7, 'a'), (8, 'c')"
OLD, NEW = "1\ta\n3\ta\n2\tb\n", "7\ta\n2\tb\n8\tc\n"
LARGE = "CREATE TABLE t LOCATION 's3://@/t' AS SELECT 'old' AS s; INSERT OVERWRITE TABLE t SELECT repeat('x', 20000000)"


def at_change(step, act, test=lambda path: not path.endswith(".pulse")):
    """A hook for the proxy, which lets `step` changes through, and then calls `act` once and drops all others."""
    changes, lock = itertools.count(), threading.Lock()

    def before(method, path):
        if method in ("GET", "HEAD") or not test(path):
            return False
        with lock:
            number = next(changes)
            if number == step:
                act()
        return number >= step

    return before


def check_recovery(bucket, proxy):
    """Both kinds of reader see whole rows, and the next statement leaves nothing else behind. Gives the rows."""
    proxy.before = lambda method, path: False
    assert bucket.run("cat", "s3://@/t", "--from", "textfile", "--schema", "n INT") in (OLD, NEW)
    rows = bucket.sql("SELECT * FROM t")
    assert rows in (OLD, NEW)
    assert bucket.run("cat", "s3://@/t", "--from", "textfile", "--schema", "n INT") == rows
    assert len(bucket.keys()) == 3
    return rows


def test_a_writer_that_is_killed_at_any_step_leaves_the_old_rows_or_the_new(watched, proxy):
    seen = []
    for step in itertools.count():
        bucket, writer = watched(), []
        bucket.sql(SETUP)
        proxy.before = at_change(step, lambda writer=writer: writer[0].kill())
        writer.append(bucket.start("-e", OVERWRITE))
        writer[0].communicate()
        seen.append(check_recovery(bucket, proxy))
        if writer[0].returncode == 0:
            break
    assert [rows for rows, _ in itertools.groupby(seen)] == [OLD, NEW]


@pytest.mark.parametrize("step", [1, 4, 7, 9, 10, 11])
def test_a_server_that_stops_in_mid_write_leaves_the_old_rows_or_the_new(watched, proxy, minio, step):
    bucket = watched()
    bucket.sql(SETUP)
    proxy.before = at_change(step, minio.stop)
    try:
        message = bucket.failure("-e", OVERWRITE)
        assert bucket.sql("SHOW TABLES") == "t\n"
    finally:
        minio.start()
    assert check_recovery(bucket, proxy) == (NEW if "is committed" in message else OLD)


def test_a_user_with_no_right_to_the_trash_loses_nothing_and_can_still_append(watched, proxy):
    bucket = watched()
    bucket.sql(SETUP)
    proxy.refuses = lambda path: ".hivelet-trash" in path
    assert "denied access" in bucket.failure("-e", OVERWRITE)
    assert check_recovery(bucket, proxy) == OLD
    purging = "ALTER TABLE t SET TBLPROPERTIES ('auto.purge'='true')"
    assert bucket.sql(f"INSERT INTO t VALUES (4, 'a'); {purging}; {OVERWRITE}; SELECT * FROM t") == NEW


def test_a_table_in_a_bucket_that_does_not_exist_can_be_dropped(bucket):
    bucket.sql("CREATE TABLE t (n INT) LOCATION 's3://no-such-bucket/t'")
    assert "no such bucket" in bucket.failure("-e", "INSERT INTO t VALUES (1)")
    assert bucket.sql("DROP TABLE t; SHOW TABLES") == ""


def test_the_upload_of_a_killed_writer_is_aborted(watched, proxy):
    bucket, writer = watched(), []
    proxy.before = at_change(1, lambda: writer[0].kill(), lambda path: "partNumber" in path)
    writer.append(bucket.start("-e", LARGE))
    writer[0].communicate()
    assert len(bucket.uploads()) == 1
    assert bucket.sql("SELECT * FROM t") == "old\n"
    assert (bucket.uploads(), bucket.keys()) == ([], ["t/000000_0"])


def test_a_listing_is_not_torn_by_a_commit_between_its_pages(watched, proxy, minio):
    bucket, pages = watched(), itertools.count()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: bucket.put(f"t/{n:04}"), range(1000)))
    bucket.put("t/-first", "n\n1\n")
    bucket.put("t/last", "n\n2\n")

    def commit(method, path):
        if "continuation-token" in path and next(pages) == 0:
            minio.client.delete_object(Bucket=bucket.name, Key="t/0000")
            bucket.put("t/-more", "n\n3\n")
            bucket.put("t/last", "n\n4\n")

    proxy.before = commit
    assert bucket.run("cat", "s3://@/t") == "1\n3\n4\n"


def test_an_object_that_is_replaced_during_a_scan_is_an_error(watched, proxy):
    bucket = watched()
    bucket.put("t/rows", "1\n" * 500_000)
    bucket.sql("CREATE EXTERNAL TABLE t (n INT) LOCATION 's3://@/t'")
    proxy.before = lambda method, path: path.endswith("/rows") and bucket.put("t/rows", "2\n" * 500_000)
    assert "t/rows: the object was removed or replaced" in bucket.failure("-e", "SELECT sum(n) FROM t")


@pytest.mark.parametrize(
    ("url", "variables", "cause"),
    [
        ("s3://no-such-bucket/t", {}, "there is no such bucket"),
        ("s3://@/none", {}, "there is no such file or folder"),
        ("s3://@/t", {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "refused the credentials (SignatureDoesNotMatch)"),
        ("s3://@/t", {"AWS_ACCESS_KEY_ID": "wrong-key"}, "refused the credentials (InvalidAccessKeyId)"),
        ("s3://@/t", {"AWS_SESSION_TOKEN": "wrong-token"}, "refused the credentials"),
        ("s3://@/t", {"AWS_SECRET_ACCESS_KEY": ""}, "AWS_SECRET_ACCESS_KEY is not"),
        ("s3://@/t", {"AWS_SKIP_SIGNATURE": "true"}, "denied access"),
        (f"s3n://{KEY}:{SECRET}@bucket/t", {}, "s3n://***@bucket/t: a URL may not hold credentials"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(bucket, url, variables, cause):
    message = bucket.failure("cat", url, **variables)
    assert cause in message
    assert not any(secret in message for secret in [KEY, SECRET, "wrong-"])


@pytest.mark.parametrize(("listens", "cause"), [(False, "cannot reach"), (True, "did not answer in time")])
def test_a_dead_endpoint_is_named(bucket, listens, cause):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        endpoint = f"http://127.0.0.1:{dead.getsockname()[1]}"
        message = bucket.failure("cat", "s3://@/t", AWS_ENDPOINT_URL=endpoint, AWS_READ_TIMEOUT="200ms")
    assert cause in message and endpoint in message
