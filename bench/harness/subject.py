"""Runs hivelet as a whole process, from an empty warehouse."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from .model import CHECKOUT, Job, Source, Timing, column_list

PROGRAM = Path(os.environ.get("HIVELET", CHECKOUT / "target/release/hivelet")).resolve()

DELIMITED = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'"
STORAGE = {"text": DELIMITED, "gzip": DELIMITED, "csv": "STORED AS CSVFILE", "json": "STORED AS JSONFILE"}


def storage(format: str) -> str:
    return STORAGE.get(format, f"STORED AS {format}")


def literal(path: Path) -> str:
    return "'" + str(path).replace("\\", "\\\\").replace("'", "\\'") + "'"


def declare(name: str, source: Source) -> str:
    clause = source.storage or storage(source.format)
    return f"CREATE EXTERNAL TABLE {name} ({column_list(source)}) {clause} LOCATION {literal(source.folder)};\n"


def run(command: list[str], into: Path | None = None) -> tuple[float, float, bytes]:
    """Returns the seconds, the peak MiB and what was printed."""
    with into.open("w+b") if into else tempfile.TemporaryFile() as printed:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=printed)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise RuntimeError(f"{command[0]} ended with status {child.returncode}")
        printed.seek(0)
        return seconds, usage.ru_maxrss / 1024, b"" if into else printed.read(1 << 24)


def measure(job: Job, output: Path) -> Timing:
    """Times one run. If the job writes, `output` is the folder of its files."""
    script = "".join(declare(name, source) for name, source in job.tables.items())
    if job.into:
        script += f"CREATE TABLE result {storage(job.into)} LOCATION {literal(output)} "
        script += "TBLPROPERTIES ('parquet.compression'='SNAPPY') AS "
    with tempfile.TemporaryDirectory(dir=output.parent) as warehouse:
        command = [str(PROGRAM), "-S", "--warehouse", warehouse, "-e", script + job.sql]
        into = None
        if job.command:
            output.mkdir()
            into = output / "rows" if job.command[-1] == ">OUT" else None
            words = [re.sub("^OUT", lambda _: str(output / "rows"), word) for word in job.command[1:] if word != ">OUT"]
            command = [str(PROGRAM.parent / job.command[0]), *words]
        seconds, peak, printed = run(command, into)
    return Timing(seconds, [line.split("\t") for line in printed.decode().splitlines()], peak)
