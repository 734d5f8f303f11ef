"""The 22 TPC-H queries at scale 1."""

import re
from pathlib import Path

from .data import converted, tpch_text
from .model import CHECKOUT, Job, Source

FOLDER = CHECKOUT / "bench/tpch"


def tpch(root: Path, size: float) -> list[Job]:
    declarations = re.findall(r"TABLE (\w+) \((.*?)\)\s*(?:\$|;)", (FOLDER / "schema.hql").read_text(), re.S)
    text = {
        name: Source("text", tpch_text(root, size, name), re.findall(r"(\w+) (\w+(?:\(.*?\))?)", columns))
        for name, columns in declarations
    }
    jobs = []
    for format in ("text", "parquet"):
        for query in sorted(FOLDER.glob("q*.hql")):
            sql = query.read_text()
            tables = {name: converted(text[name], format) for name in text if re.search(rf"\b{name}\b", sql)}
            jobs.append(Job(f"TPC-H {format}", query.stem, tables, sql, ["DuckDB"]))
    return jobs
