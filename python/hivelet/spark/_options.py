"""Spark's options, which are all text under names in lower case, as keyword arguments."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from .._errors import InvalidError
from .._options import paths_of


def _list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _flag(text: str) -> bool:
    return ["false", "true"].index(text.lower()) == 1


Parsers = Mapping[str, Callable[[str], Any]]

_SHARED: Parsers = {"path": str, "format": str, "properties": json.loads, "plugins": lambda text: paths_of(_list(text))}
READING: Parsers = {
    **_SHARED,
    **dict.fromkeys(["table", "warehouse", "ddl", "schema", "partition_types", "where", "split_size"], str),
    **dict.fromkeys(["delimiter", "encoding", "date_order", "decimal_separator", "record"], str),
    "paths": json.loads,
    "settings": json.loads,
    "columns": _list,
    "header": lambda text: int(text) if text.isdigit() else _flag(text),
    "pushdown": _flag,
}
WRITING: Parsers = {**_SHARED, "compression": str, "file_size": str, "partition_by": _list}


def parse(options: Mapping[str, str], parsers: Parsers) -> dict[str, Any]:
    """An option may be spelt `partition_by` or `partitionBy`. One with a dot is a property of the format."""
    names = {name.replace("_", ""): name for name in parsers}
    names |= {"sep": "delimiter"} if "delimiter" in parsers else {}
    arguments, properties = {}, {}
    for key, text in options.items():
        if "." in key:
            properties[key] = text
        elif name := names.get(key.lower().replace("_", "")):
            try:
                arguments[name] = parsers[name](text)
            except ValueError:
                raise InvalidError(f"the option {name} cannot be {text!r}") from None
        else:
            raise InvalidError(f"there is no option {key}; the options are {', '.join(sorted(parsers))}")
    if properties:
        arguments["properties"] = {**arguments.get("properties", {}), **properties}
    return arguments
