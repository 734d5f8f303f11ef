"""Spark looks for this name, so `spark.read.format("hivelet")` needs no registering."""

from hivelet.spark import HiveletSource as DefaultSource

__all__ = ["DefaultSource"]
