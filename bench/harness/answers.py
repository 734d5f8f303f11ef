"""Deciding whether two engines gave the same answer."""

import math
from dataclasses import replace
from pathlib import Path

from . import subject
from .model import Job, Rows, Source


def same_value(ours: str, theirs: str) -> bool:
    try:
        # Peers sum floats in any order, and Hive rounds an average of decimals to six places.
        return ours == theirs or math.isclose(float(ours), float(theirs), rel_tol=1e-9, abs_tol=1e-6)
    except ValueError:
        return False


def same(ours: Rows, theirs: Rows) -> bool:
    shapes_agree = [len(row) for row in ours] == [len(row) for row in theirs]
    return shapes_agree and all(all(map(same_value, a, b)) for a, b in zip(ours, theirs, strict=True))


def digest(job: Job, folder: Path) -> Rows:
    """The count of the rows that a job wrote to `folder`, and a sum over each column."""
    (source,) = job.tables.values()

    def total(name: str, kind: str) -> str:
        if kind.startswith(("BIGINT", "INT", "DOUBLE", "DECIMAL")):
            return f"sum({name})"
        return f"sum(length({name}))" if kind == "STRING" else f"count({name})"

    sql = f"SELECT count(*), {', '.join(total(*column) for column in source.columns)} FROM t"
    written = Source(job.into or "", folder, source.columns)
    return subject.measure(replace(job, tables={"t": written}, sql=sql, into=None, command=None), folder).answer
