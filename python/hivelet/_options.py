"""Arguments as the native part takes them."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Protocol, TypeAlias

from . import _hivelet


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Names: TypeAlias = str | Iterable[str]
Columns: TypeAlias = str | Mapping[str, str] | ArrowSchema
Properties: TypeAlias = Mapping[str, str | int | float | bool]


def path_of(path: Path) -> str:
    """Files are opened as they are read, by when the working folder may be another."""
    text = os.fsdecode(path)
    text = os.path.expanduser(re.sub("^file:(//)?(?=/)", "", text))
    if "://" in text:
        return text
    return os.path.join(os.getcwd(), text) if text else text


def paths_of(paths: Paths | None) -> list[str]:
    return [path_of(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths or ())]


def names_of(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def columns_of(columns: Columns | None) -> str | None:
    if columns is None or isinstance(columns, str):
        return columns
    pairs = columns.items() if isinstance(columns, Mapping) else _hivelet.hive_columns(columns.__arrow_c_schema__())
    return ", ".join(f"{quoted(name)} {kind}" for name, kind in pairs)


def properties_of(properties: Properties | None) -> dict[str, str]:
    pairs = (properties or {}).items()
    return {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in pairs}
