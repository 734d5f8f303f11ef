"""A conversion whose rows never leave Rust."""

import warnings
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

from .._errors import DataWarning, ExistsError, InvalidError, warn
from .._files import Written
from .._options import Names, Path, Paths, Properties, names_of, quoted
from ._job import Job
from ._table import Scan, Table

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Mode = Literal["error", "errorifexists", "ignore", "append", "overwrite"]


def convert(
    spark: "SparkSession",
    source: Paths | None,
    path: Path,
    *,
    to: str | None = None,
    mode: Mode = "error",
    compression: str | None = None,
    partition_by: Names = (),
    file_size: int | str | None = None,
    output_properties: Properties | None = None,
    **reading: Any,
) -> Written:
    """Does what `hivelet.convert` does, on Spark's executors, into the folder `path`, with one commit.

    Args:
        source: Files, or None beside `table=` or DDL that has a `LOCATION`.
        mode: One of Spark's save modes.
        reading: The arguments of `hivelet.read`, and `table`, `warehouse`, `where` and `split_size`.
    """
    if mode not in get_args(Mode):
        raise InvalidError(f"{mode!r} is not a save mode")
    table = Table.open(source, **reading)
    empty = table.empty()
    writing = {
        "format": to,
        "schema": ", ".join(f"{quoted(name)} {kind}" for name, kind in zip(table.columns, empty.types, strict=True)),
        "compression": compression,
        "partition_by": names_of(partition_by),
        "file_size": file_size,
        "properties": output_properties,
        "plugins": table.scan.plugins,
    }
    try:
        job = Job(path, mode, empty, writing)
    except ExistsError as error:
        if mode == "ignore":
            return Written(0, [])
        error.args = (str(error).replace("overwrite=True", 'mode="overwrite"'),)
        raise
    try:
        shares = table.shares()
        tasks = spark.sparkContext.parallelize(shares, len(shares)).map(partial(_convert_share, table.scan, job))
        outcomes: list[tuple[Written, list[str]]] = tasks.collect()
        for _, notes in outcomes:
            for note in notes:
                warn(note)
        return job.commit(written for written, _ in outcomes)
    except BaseException:
        job.abort()
        raise


def _convert_share(scan: Scan, job: Job, share: str) -> tuple[Written, list[str]]:
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", DataWarning)
        written = job.attempt(scan.run(share))
    return written, [str(note.message) for note in notes if note.category is DataWarning]
