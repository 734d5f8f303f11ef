"""hivelet on Apache Spark: the data source `hivelet`, and a distributed conversion."""

from typing import TYPE_CHECKING

from ._convert import convert
from ._source import HiveletSource

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["HiveletSource", "convert", "register"]


def register(spark: "SparkSession") -> None:
    """Adds the data source to a session that started before hivelet was installed. Any other finds it by itself."""
    spark.dataSource.register(HiveletSource)
