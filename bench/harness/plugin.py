"""The logfmt example, linked into the command and loaded as a plugin."""

import subprocess
import sys
from pathlib import Path

from .data import cached
from .lineitem import COLUMNS, QUERIES, lineitem
from .model import Job, Source
from .subject import PROGRAM, declare, literal

LIBRARY = PROGRAM.with_name("libhivelet_logfmt" + (".dylib" if sys.platform == "darwin" else ".so"))


def plugin(root: Path, size: float) -> list[Job]:
    text = lineitem(root, size)

    def write(folder: Path) -> None:
        script = declare("t", text) + f"INSERT OVERWRITE DIRECTORY {literal(folder)} STORED AS LOGFMT SELECT * FROM t"
        subprocess.run([PROGRAM, "-S", "--warehouse", root / "scratch", "--plugin", LIBRARY, "-e", script], check=True)

    table = declare("t", Source("logfmt", cached(text.folder.with_name("logfmt"), write), COLUMNS))
    queries = {**QUERIES, "write": "CREATE TABLE copy STORED AS LOGFMT AS SELECT * FROM t"}
    programs = {"linked in": ["examples/linked"], "loaded": [PROGRAM.name, "--plugin", str(LIBRARY)]}
    return [
        Job(
            "logfmt", f"{name}, {way}", {}, sql, [], command=[*program, "-S", "--warehouse", "OUT.w", "-e", table + sql]
        )
        for name, sql in queries.items()
        for way, program in programs.items()
    ]
