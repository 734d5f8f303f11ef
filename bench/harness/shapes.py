"""Data of other shapes than lineitem's, and other kinds of query."""

from dataclasses import replace
from pathlib import Path

from .data import cached, converted, run_duckdb, write_with_duckdb
from .lineitem import NATIVE, QUERIES, lineitem
from .model import Job, Source, columns, quoted
from .peers import duckdb_scan

FLAT = ["Polars", "DuckDB", "ClickHouse"]
WORDS = "['Straße', 'naïve', '東京都', 'данные', 'plain', 'words', 'between', 'ελληνικά']"


def pick(choices: str, salt: object) -> str:
    """A DuckDB expression for one of a list's items, by a hash of the row's number."""
    return f"{choices}[1 + (hash(i, {salt}) % len({choices}))::INT]"


def generated(root: Path, name: str, format: str, rows: float, fields: dict[str, str]) -> Source:
    """`fields` gives a DuckDB expression of the row's number `i` for each `name TYPE`."""
    select = ", ".join(f"{value} AS {column.split()[0]}" for column, value in fields.items())
    query = f"SELECT {select} FROM range({int(rows)}) numbers(i)"
    folder = cached(root / f"{name}-{int(rows)}" / format, lambda folder: write_with_duckdb(query, format, folder))
    return Source(format, folder, columns(", ".join(fields)))


def jobs_on(group: str, source: Source, peers: list[str], queries: dict[str, str], convert: bool = True) -> list[Job]:
    jobs = [Job(group, name, {"t": source}, sql, peers) for name, sql in queries.items()]
    return jobs + [Job(group, "to Parquet", {"t": source}, "SELECT * FROM t", peers, "parquet")] * convert


def events(root: Path, size: float) -> list[Job]:
    fields = {
        "id BIGINT": "i",
        "seen TIMESTAMP": "TIMESTAMP '2024-01-01' + to_milliseconds(i * 1237)",
        "kind STRING": pick("['view', 'click', 'purchase', 'scroll']", 1),
        "who STRUCT<id:BIGINT,country:STRING,score:DOUBLE>": "{id: (hash(i) % 99999)::BIGINT, country: "
        + pick("['DE', 'FR', 'JP', 'US', 'BR']", 2)
        + ", score: (hash(i, 3) % 100000) / 1000}",
        "tags ARRAY<STRING>": "[concat('tag', hash(i, n) % 50) FOR n IN range((hash(i, 4) % 5)::INT)]",
        "counts MAP<STRING,INT>": "MAP {'shown': (i % 17)::INT, concat('k', i % 9): (i % 1000)::INT}",
    }
    queries = {
        "one field": "SELECT count(*) FROM t WHERE who.country = 'JP'",
        "all fields": """SELECT kind, max(id), max(year(seen)), max(who.score), max(who.id), sum(size(tags)),
            sum(counts['shown']) FROM t GROUP BY kind ORDER BY kind""",
    }
    jobs = []
    for format in ("json", "parquet"):
        source = generated(root, "events", format, 2e6 * size, fields)
        jobs += jobs_on(f"nested {format}", source, ["DuckDB"], queries)
    entries = "[concat(entry.key, chr(3), entry.value) FOR entry IN map_entries(counts)]"
    who = "concat_ws(chr(2), who.id, who.country, who.score)"
    lists = f"array_to_string(tags, chr(2)) AS tags, array_to_string({entries}, chr(2)) AS counts"
    flat = f"SELECT id, seen, kind, {who} AS who, {lists} FROM {duckdb_scan(source)}"
    folder = cached(source.folder.with_name("text"), lambda folder: write_with_duckdb(flat, "text", folder))
    jobs += jobs_on("nested text", replace(source, format="text", folder=folder), [], queries)
    return [replace(job, dialects={"DuckDB": job.sql.replace("size(", "len(")}) for job in jobs]


def trips(root: Path, size: float) -> list[Job]:
    """Timestamps, doubles with all their digits, ids, flags and NULLs."""
    start = "TIMESTAMP '2023-01-01' + to_seconds(i * 7 + (hash(i) % 600)::BIGINT)"
    fields = {
        "id STRING": "md5(i::TEXT)",
        "began TIMESTAMP": start,
        "ended TIMESTAMP": f"{start} + to_milliseconds((hash(i, 1) % 4000000)::BIGINT)",
        "riders INT": "nullif(hash(i, 2) % 7, 0)::INT",
        "latitude DOUBLE": "40 + hash(hash(i), 3) / 1.9e19",
        "longitude DOUBLE": "-74 - hash(hash(i), 4) / 1.9e19",
        "miles DOUBLE": "(hash(hash(i), 5) % 3000) / 100",
        "fare DECIMAL(9,2)": "((hash(hash(i), 6) % 9000) / 100)::DECIMAL(9,2)",
        "paid STRING": pick("['card', 'cash', 'voucher', NULL]", 7),
        "shared BOOLEAN": "hash(hash(i), 8) % 5 = 0",
        "page STRING": "concat('https://example.org/zones/', hash(hash(i), 9) % 260, '?via=app')",
    }
    queries = {
        "narrow": """SELECT count(*) AS n, max(miles) AS m FROM t
            WHERE began >= TIMESTAMP '2023-05-01 00:00:00' AND shared""",
        "wide": """SELECT paid, riders, count(*) AS n, max(fare) AS f, avg(miles) AS m, min(latitude) AS l FROM t
            WHERE paid IS NOT NULL AND riders > 0 GROUP BY paid, riders ORDER BY paid, riders""",
        "every": """SELECT max(id) AS a, max(began) AS b, count(ended) AS c, sum(riders) AS d,
            max(latitude) AS e, max(longitude) AS f, max(miles) AS g, max(fare) AS h, max(paid) AS i,
            count(shared) AS j, max(page) AS k FROM t WHERE latitude + longitude <> miles""",
    }
    sources = {format: generated(root, "trips", format, 2e6 * size, fields) for format in ("csv", "json", "parquet")}
    return [job for format, source in sources.items() for job in jobs_on(f"trips, {format}", source, FLAT, queries)]


def sparse(root: Path, size: float) -> list[Job]:
    kinds = [("BIGINT", "(hash(i) % 1000000)::BIGINT"), ("DOUBLE", "i / 8"), ("STRING", "concat('v', i % 5000)")]
    fields = {
        f"c{n} {kinds[n % 3][0]}": f"CASE WHEN hash(i * 200 + {n}) % 10 = 0 THEN {kinds[n % 3][1]} END"
        for n in range(200)
    }
    queries = {
        "three columns": "SELECT sum(c3) AS a, max(c100) AS b, max(c197) AS c FROM t",
        "every": f"SELECT {', '.join(f'max(c{n}) AS m{n}' for n in range(200))} FROM t",
    }
    return jobs_on("200 sparse columns, CSV", generated(root, "sparse", "csv", 5e5 * size, fields), FLAT[:2], queries)


def strings(root: Path, size: float) -> list[Job]:
    def sentence(words: str, longest: int) -> str:
        return f"array_to_string([{pick(words, 'n')} FOR n IN range(5 + (hash(i) % {longest})::INT)], ' ')"

    long = {"id BIGINT": "i", "body STRING": sentence(WORDS, 200)}
    awkward = sentence("""['say "hi"', 'a,b', 'two' || chr(10) || 'lines', 'word', 'text']""", 8)
    quotes = {"id BIGINT": "i", "a STRING": awkward, "n INT": "(i % 1000)::INT", "body STRING": awkward}
    queries = {
        "ids": "SELECT sum(id) FROM t",
        "search": "SELECT count(*) AS n, max(id) AS m FROM t WHERE body LIKE '%plain word%' OR body LIKE '%word text%'",
    }
    return [
        *jobs_on("long strings, text", generated(root, "long", "text", 3e5 * size, long), FLAT, queries),
        *jobs_on("long strings, JSON", generated(root, "long", "json", 3e5 * size, long), FLAT, queries),
        *jobs_on("quoted CSV", generated(root, "quoted", "csv", 2e6 * size, quotes), FLAT, queries),
    ]


def shuffled(root: Path, size: float) -> list[Job]:
    values = {"id": "i", "price": "i % 9973 / 4", "name": "'\"item ' || i % 997 || '\"'", "n": "i % 7"}
    values |= {"extra": """'{"deep":[1,2,{"x":"y"}]}'""", "note": "'\"not in the table\"'", "flag": "true"}
    pairs = ", ".join(f"(hash(i, {n}), concat('\"{key}\":', {value}))" for n, (key, value) in enumerate(values.items()))
    line = f"'{{' || array_to_string([pair[2] FOR pair IN list_sort([{pairs}])], ',') || '}}'"
    folder = generated(root, "shuffled", "text", 3e6 * size, {"line STRING": line}).folder
    source = Source("json", folder, columns("id BIGINT, price DOUBLE, name STRING, n INT"))
    sql = "SELECT n, max(id) AS a, sum(price) AS b, max(name) AS c FROM t GROUP BY n ORDER BY n"
    return jobs_on("shuffled JSON keys", source, FLAT, {"every": sql})


def small_files(root: Path, size: float) -> list[Job]:
    def split(source: Source, folder: Path) -> None:
        with source.files()[0].open("rb") as lines:
            for number in range(int(10_000 * size)):
                (folder / f"{number:06}.csv").write_bytes(b"".join(lines.readline() for _ in range(50)))

    whole = lineitem(root, size)
    source = replace(whole, folder=cached(whole.folder.with_name("small"), lambda folder: split(whole, folder)))
    return jobs_on("10,000 small files", source, FLAT, {"narrow": QUERIES["narrow"], "every": QUERIES["every"]})


def other_serdes(root: Path, size: float) -> list[Job]:
    """The peers read the same bytes with their delimited readers."""
    text, csv = lineitem(root, size), lineitem(root, size, "csv")
    pattern = "\\\\|".join(["([^|]*)"] * len(text.columns))
    regex = replace(text, storage=f"ROW FORMAT SERDE 'regex' WITH SERDEPROPERTIES ('input.regex'='{pattern}')")

    def write_xml(folder: Path) -> None:
        elements = ", ".join(f"'<{name}>', {name}, '</{name}>'" for name, _ in text.columns)
        query = f"SELECT concat('<row>', {elements}, '</row>') FROM {duckdb_scan(text)}"
        run_duckdb(f"COPY ({query}) TO {quoted(folder / 'rows.xml')} (format csv, header false, quote '')")

    xml = replace(text, format="xmlfile", folder=cached(text.folder.with_name("xml"), write_xml))
    sql = {"two columns": "SELECT l_shipmode, max(l_comment) AS m FROM t GROUP BY l_shipmode ORDER BY l_shipmode"}
    return [
        *jobs_on("OpenCSVSerde", replace(csv, storage="ROW FORMAT SERDE 'opencsv'"), FLAT, sql, convert=False),
        *jobs_on("RegexSerDe", regex, FLAT, sql, convert=False),
        *jobs_on("XML", xml, [], sql, convert=False),
    ]


def shapes(root: Path, size: float) -> list[Job]:
    return [
        job
        for make in (events, trips, sparse, strings, shuffled, small_files, other_serdes)
        for job in make(root, size)
    ]


def operators(root: Path, size: float) -> list[Job]:
    queries = {
        "many groups": """SELECT count(*) AS a, max(q) AS b FROM
            (SELECT l_orderkey, sum(l_quantity) AS q FROM t GROUP BY l_orderkey) g""",
        "string groups": """SELECT count(*) AS a, max(n) AS b FROM
            (SELECT l_comment, count(*) AS n FROM t GROUP BY l_comment) g""",
        "count distinct": "SELECT count(DISTINCT l_partkey) AS a, count(DISTINCT l_shipdate) AS b FROM t",
        "join": """SELECT count(*) AS n, sum(a.l_quantity + b.l_tax) AS s
            FROM t a JOIN t b ON a.l_orderkey = b.l_orderkey AND a.l_linenumber = b.l_linenumber""",
        "top 10": "SELECT l_orderkey, l_comment FROM t ORDER BY l_extendedprice DESC, l_orderkey LIMIT 10",
        "window": """SELECT sum(r) FROM
            (SELECT rank() OVER (PARTITION BY l_suppkey ORDER BY l_shipdate) AS r FROM t) w""",
        "strings": """SELECT max(upper(concat(substr(l_comment, 3, 12), l_shipmode))) AS a,
            sum(length(l_comment)) AS b FROM t""",
        "dates": "SELECT sum(year(l_shipdate) + month(l_commitdate) + day(l_receiptdate)) FROM t",
        "regex": "SELECT max(regexp_extract(l_comment, '([a-z]+ly) ([a-z]+)', 2)) FROM t",
        "CASE": "SELECT sum(CASE WHEN l_shipmode = 'MAIL' THEN l_quantity ELSE l_tax END) FROM t",
        "md5": "SELECT max(md5(l_comment)) FROM t",
        "integer to text": "SELECT max(CAST(l_partkey AS STRING)) FROM t",
        "date to text and back": "SELECT max(CAST(CAST(l_shipdate AS STRING) AS DATE)) FROM t",
    }
    source = lineitem(root, size, "parquet")
    jobs = jobs_on("operators", source, ["DuckDB"], queries, convert=False)
    sort = "SELECT * FROM t ORDER BY l_shipdate, l_partkey"
    jobs.append(Job("operators", "sort to Parquet", {"t": source}, sort, ["Polars", "DuckDB"], "parquet"))
    pattern = "SELECT max(date_format(l_shipdate, 'yyyy/MM/dd')) FROM t"
    dialects = {"DuckDB": "SELECT max(strftime(l_shipdate, '%Y/%m/%d')) FROM t"}
    jobs.append(Job("operators", "date pattern", {"t": source}, pattern, ["DuckDB"], dialects=dialects))
    documents = Source("text", lineitem(root, size, "json").folder, columns("line STRING"))
    path = "SELECT max(get_json_object(line, '$.l_shipmode')) FROM t"
    dialects = {"DuckDB": path.replace("get_json_object", "json_extract_string")}
    return [*jobs, Job("operators", "JSON path", {"t": documents}, path, ["DuckDB"], dialects=dialects)]


def first_query(root: Path, size: float) -> list[Job]:
    """About 1 MB of each format, where starting up is most of the time."""
    text = lineitem(root, size / 350)
    sources = {format: converted(text, format) for format in ("text", "csv", "json", "parquet")}
    return [Job("1 MB", format, {"t": source}, QUERIES["wide"], NATIVE) for format, source in sources.items()]
