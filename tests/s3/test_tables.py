"""What a user of Hive does, on MinIO."""

from concurrent.futures import ThreadPoolExecutor

import pytest

TABLE = "CREATE TABLE t (n INT) PARTITIONED BY (p STRING) LOCATION 's3a://@/t';"


def numbers(count):
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (n, s)) numbers"


def test_a_partitioned_table_is_created_overwritten_repaired_and_queried(bucket):
    values = ["a b", "a+b", "100%", "%20", "k=v/w", "żółw 🐢", 'q?#&<>"', "tab\\there", "~`|;,$@"]
    rows = ", ".join(f"({n}, '{value}')" for n, value in enumerate(values))
    bucket.sql(f"{TABLE} INSERT INTO t VALUES {rows}; INSERT OVERWRITE TABLE t SELECT n + 10, p FROM t")
    folders = ["a b", "a+b", "100%25", "%2520", "k%3Dv%2Fw", "żółw 🐢", "q%3F%23&<>%22", "tab%09here", "~`|;,$@"]
    assert bucket.keys() == sorted(f"t/p={folder}/000000_0" for folder in folders)
    bucket.sql("CREATE EXTERNAL TABLE e (n INT) PARTITIONED BY (p STRING) LOCATION 's3n://@/t/'; MSCK REPAIR TABLE e")
    expected = "".join(f"{n + 10}\t{value}\n" for n, value in enumerate(values)).replace("\\t", "\t")
    assert bucket.sql("SELECT * FROM e ORDER BY n") == expected
    assert bucket.sql("DROP TABLE e; SELECT * FROM 's3://@/t' ORDER BY 1") == expected
    bucket.sql("DROP TABLE t")
    assert bucket.keys() == []
    bucket.run("trash", "restore", "2")
    assert bucket.sql("SELECT * FROM t ORDER BY n") == expected
    bucket.sql("DROP TABLE t PURGE")
    bucket.run("trash", "empty")
    assert bucket.sizes() == {}


def test_listings_and_commits_go_past_a_thousand_keys(bucket):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: bucket.put(f"t/p=a/{n}", f"{n}\n"), range(1100)))
    assert bucket.sql(f"{TABLE} MSCK REPAIR TABLE t; SELECT count(*), sum(n) FROM t").endswith("1100\t604450\n")
    bucket.sql("INSERT OVERWRITE TABLE t SELECT sum(n), 'a' FROM t")
    assert (bucket.keys(), len(bucket.sizes())) == (["t/p=a/000000_0"], 1101)
    assert bucket.sql("SELECT n FROM t") == "604450\n"


def test_markers_and_neighbouring_prefixes_are_not_data(bucket):
    for key in ["t/", "t/p=1/", "t/p=2/", "t/p=1/sub/", "t/p=1/empty", "t_$folder$", "t/p=3_$folder$"]:
        bucket.put(key)
    for key in ["t/p=1/a", "t/p=1/_SUCCESS", "t/p=10/a", "t2/p=1/a"]:
        bucket.put(key, "1\n")
    before = bucket.keys()
    bucket.sql(f"{TABLE} MSCK REPAIR TABLE t")
    assert bucket.sql("SHOW PARTITIONS t; SELECT * FROM t") == "p=1\np=10\np=2\n1\t1\n1\t10\n"
    bucket.sql("ALTER TABLE t DROP PARTITION (p='1'), PARTITION (p='2')")
    assert bucket.sql("MSCK REPAIR TABLE t; SHOW PARTITIONS t") == "p=10\n"
    bucket.run("trash", "restore", "1")
    assert bucket.keys() == before
    bucket.sql("DROP TABLE t")
    assert bucket.keys() == ["t2/p=1/a", "t_$folder$"]


def test_files_move_between_the_disk_and_two_buckets(watched):
    near, far = watched(), watched()
    (near.folder / "one").write_text("1\n")
    far.put("in/two", "2\n")
    near.sql(
        f"""{TABLE} LOAD DATA LOCAL INPATH 'one' INTO TABLE t PARTITION (p='a');
        LOAD DATA INPATH 's3://{far.name}/in' INTO TABLE t PARTITION (p='a');
        ALTER TABLE t PARTITION (p='a') RENAME TO PARTITION (p='b'); dfs -get s3://@/t/p=b/two"""
    )
    assert (near.keys(), far.keys(), (near.folder / "two").read_text()) == (["t/p=b/one", "t/p=b/two"], [], "2\n")
    assert near.sql("dfs -cat s3://@/t/*/*") == "1\n2\n"
    assert near.sql("dfs -ls s3://@/t").endswith(f" s3://{near.name}/t/p=b\n")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl", "a.avro", "a.orc", "a.parquet", "a.seq"])
def test_files_convert_with_no_ddl(bucket, name):
    bucket.put("in/rows.csv", "id,kind\n1,x/y\n2,z\n")
    bucket.run("convert", "s3://@/in/*.csv", f"s3://@/{name}")
    assert bucket.run("cat", f"s3://@/{name}") == "1\tx/y\n2\tz\n"
    assert "exists already" in bucket.failure("convert", "s3://@/in", f"s3://@/{name}")
    bucket.run("convert", "s3://@/in", "s3://@/parts", "--partition-by", "kind", "--to", name.split(".")[1])
    assert bucket.sql(bucket.run("schema", "s3://@/parts") + "SELECT kind FROM parts") == "x/y\nz\n"
    assert len(bucket.keys()) == 4


@pytest.mark.parametrize("stored_as", ["PARQUET", "ORC"])
def test_a_narrow_query_fetches_few_bytes(watched, proxy, stored_as):
    bucket = watched()
    texts = ", ".join(f"md5(string(n + {k})) AS c{k}" for k in range(4))
    bucket.sql(f"CREATE TABLE t STORED AS {stored_as} LOCATION 's3://@/t' AS SELECT n, {texts} FROM {numbers(100_000)}")
    proxy.fetches.clear()
    assert bucket.sql("SELECT sum(n) FROM t") == "4999950000\n"
    assert 0 < sum(proxy.fetches) < sum(bucket.sizes().values()) / 10
    assert len(proxy.fetches) <= 6


def test_large_text_goes_up_in_parts_and_comes_back_in_few_requests(watched, proxy):
    bucket, parts = watched(), []
    proxy.before = lambda method, path: "partNumber" in path and parts.append(path)
    bucket.sql(f"CREATE TABLE t LOCATION 's3://@/t' AS SELECT n, repeat('x', 1000) AS s FROM {numbers(30_000)}")
    assert (len(parts), bucket.uploads()) == (6, [])
    assert bucket.sql("SELECT sum(n), sum(length(s)) FROM t") == "449985000\t30000000\n"
    assert (sum(proxy.fetches), len(proxy.fetches) <= 20) == (bucket.sizes()["t/000000_0"], True)
