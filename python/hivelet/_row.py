"""A row of Python values."""

from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any


class Row(tuple[Any, ...]):
    """A tuple whose values are also attributes. Unlike a `namedtuple`, it keeps any name, such as `_c0`."""

    __slots__ = ()
    _fields: tuple[str, ...] = ()

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __repr__(self) -> str:
        return "Row(" + ", ".join(f"{name}={value!r}" for name, value in zip(self._fields, self, strict=True)) + ")"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._fields, tuple(self))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


@lru_cache(maxsize=256)
def row_class(names: tuple[str, ...]) -> type[Row]:
    """Of two columns with one name, the first is the attribute."""
    usable = [(name, at) for at, name in enumerate(names) if name not in vars(Row) and not name.startswith("__")]
    attributes = {name: property(itemgetter(at)) for name, at in reversed(usable)}
    return type("Row", (Row,), {**attributes, "__slots__": (), "_fields": names})


def _restore(names: tuple[str, ...], values: tuple[Any, ...]) -> Row:
    return row_class(names)(values)
