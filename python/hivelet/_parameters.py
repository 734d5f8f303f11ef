"""Python's values as HiveQL's constants, in place of `?` and `:name`."""

import math
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any, TypeAlias

from . import _hivelet
from ._errors import InvalidError, UnrepresentableError

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]

_MAX_DIGITS = 38
_BLANK = r"(?:[\s\ufeff]|--[^\n]*(?:\n|\Z)|/\*(?:(?!\*/).)*\*/)*"
# These take the rest of their line as it is, so a constant's quotes would mean nothing there.
_COMMAND = re.compile(_BLANK + r"(?:!|\$\{|(?:set|dfs|source|add)(?![a-z0-9]))", re.DOTALL | re.IGNORECASE)
_TOKEN = re.compile(
    r"""'(?:\\.|[^'\\])*(?:'|\Z)|"(?:\\.|[^"\\])*(?:"|\Z)|`[^`]*(?:`|\Z)|--[^\n]*|/\*.*?(?:\*/|\Z)|\$\{[^}]*\}"""
    rf"|(?P<in>\b[Ii][Nn]\s*)?(?:(?P<mark>\?)|(?<![\w`]):(?P<name>[^\W\d]\w*))|(?P<more>;(?!{_BLANK}\Z))",
    re.DOTALL,
)


def bind(statement: str, parameters: Parameters) -> str:
    if isinstance(parameters, str | bytes):
        raise TypeError("the parameters must be a list, a tuple or a dict")
    if _COMMAND.match(statement):
        raise InvalidError("a command such as SET takes no parameters")
    values = {**parameters} if isinstance(parameters, Mapping) else dict(enumerate(parameters))
    keys: list[str | int] = []

    def replace(token: re.Match[str]) -> str:
        if token["more"]:
            raise InvalidError("a script of several statements takes no parameters")
        key: Any = len(keys) if token["mark"] else token["name"]
        if key is None or (token["name"] and not isinstance(parameters, Mapping)):
            return token[0]
        if key not in values:
            raise InvalidError(f"no value is given for parameter {key + 1 if token['mark'] else key}")
        keys.append(key)
        is_list = isinstance(values[key], list | set | frozenset) and token["in"]
        # The spaces keep a minus sign from making a comment of the one before it.
        return f"{token['in'] or ''} {constant(tuple(values[key]) if is_list else values[key])} "

    bound = _TOKEN.sub(replace, statement)
    if not isinstance(parameters, Mapping) and len(keys) != len(values):
        raise InvalidError(f"the statement has {len(keys)} of ?, but {len(values)} values are given")
    return bound


def constant(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return "TRUE" if value else "FALSE"
        case numbers.Integral():
            return _exact(Decimal(int(value)))
        case Decimal():
            return _exact(value) + "BD"
        case numbers.Real():
            number = float(value)
            special = "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
            return f"{number!r}D" if math.isfinite(number) else f"CAST('{special}' AS DOUBLE)"
        case str() | os.PathLike():
            return _hivelet.literal(os.fspath(value))
        case bytes() | bytearray() | memoryview():
            return f"unhex('{bytes(value).hex()}')"
        case datetime():
            utc = value.astimezone(timezone.utc) if value.utcoffset() is not None else value
            return "TIMESTAMP " + _hivelet.literal(utc.replace(tzinfo=None).isoformat(" "))
        case date():
            return "DATE " + _hivelet.literal(value.isoformat())
        case tuple():
            return "(" + ", ".join(map(constant, value)) + ")"
        case list():
            return "array(" + ", ".join(map(constant, value)) + ")"
        case Mapping():
            return "map(" + ", ".join(constant(part) for pair in value.items() for part in pair) + ")"
    raise TypeError(f"HiveQL has no constant for a {type(value).__module__}.{type(value).__name__}")


def _exact(number: Decimal) -> str:
    """A longer number would be taken as a DOUBLE."""
    _, digits, exponent = number.as_tuple()
    if not isinstance(exponent, int) or max(len(digits) + max(exponent, 0), -exponent) > _MAX_DIGITS:
        raise UnrepresentableError(f"{number} is not a number of at most {_MAX_DIGITS} digits")
    return f"{number:f}"
