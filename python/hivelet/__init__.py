"""Read, write, convert and query Apache Hive's file formats, with no JVM.

>>> for row in hivelet.read("warehouse/sales"):
...     print(row.region, row.total)
>>> polars.DataFrame(hivelet.read("000000_0", schema="id BIGINT, note STRING"))
>>> hivelet.convert("warehouse/sales", "sales.parquet")
>>> hivelet.connect("warehouse").sql("SELECT count(*) FROM sales WHERE region = ?", ["north"]).first()
"""

from ._connection import Connection, connect
from ._errors import (
    AccessError,
    DataWarning,
    Error,
    ExistsError,
    InvalidError,
    LimitError,
    MalformedError,
    NotFoundError,
    StorageError,
    UnrepresentableError,
    UnsupportedError,
)
from ._files import Written, convert, read, write
from ._hivelet import VERSION
from ._result import Result
from ._row import Row

__version__ = VERSION

__all__ = [
    "AccessError",
    "Connection",
    "DataWarning",
    "Error",
    "ExistsError",
    "InvalidError",
    "LimitError",
    "MalformedError",
    "NotFoundError",
    "Result",
    "Row",
    "StorageError",
    "UnrepresentableError",
    "UnsupportedError",
    "Written",
    "connect",
    "convert",
    "read",
    "write",
]
