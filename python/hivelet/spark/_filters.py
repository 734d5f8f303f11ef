"""Spark's filters as HiveQL conditions."""

from collections.abc import Collection
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from .._options import quoted
from .._parameters import constant

_TEMPLATES = {
    "EqualTo": "{column} = {value}",
    "EqualNullSafe": "{column} <=> {value}",
    "GreaterThan": "{column} > {value}",
    "GreaterThanOrEqual": "{column} >= {value}",
    "LessThan": "{column} < {value}",
    "LessThanOrEqual": "{column} <= {value}",
    "In": "{column} IN {value}",
    "IsNull": "{column} IS NULL",
    "IsNotNull": "{column} IS NOT NULL",
    "StringStartsWith": "substr({column}, 1, length({value})) = {value}",
    "StringContains": "instr({column}, {value}) > 0",
}


def condition(filter: Any, columns: Collection[str]) -> str | None:
    """A condition that means just what `filter` does, if that is sure and it is on one of `columns`."""
    kind = type(filter).__name__
    if kind == "Not":
        inner = condition(filter.child, columns)
        return inner and f"NOT ({inner})"
    if kind not in _TEMPLATES or len(filter.attribute) != 1 or filter.attribute[0] not in columns:
        return None
    value: Any = getattr(filter, "value", 0)
    values = tuple(value) if kind == "In" else (value,)
    # The two engines differ on NaN, on zones and on the empty string.
    is_sure = (isinstance(v, int | str | Decimal | date) and not isinstance(v, datetime) and v != "" for v in values)
    if not values or not all(is_sure):
        return None
    return _TEMPLATES[kind].format(
        column=quoted(filter.attribute[0]), value=constant(values if kind == "In" else value)
    )
